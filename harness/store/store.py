"""A store: one database, and the folder around it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from msgspec import json
from sqlalchemy import Connection, Engine, Executable, Table, insert, select
from sqlalchemy.dialects import sqlite

from harness.errors import CannotWork
from harness.method.events import Event
from harness.method.status import Status
from harness.store import chain, claims, database, vault
from harness.store.claims import file_name
from harness.store.journal import Journal
from harness.store.schema import ensure_schema
from harness.store.tables import evaluations, events
from harness.store.writer import Change, Writer

MIN_FREE_BYTES = 16 << 20  # several times what a checkpoint of the WAL can take at once


class Store:
    """Nothing is written to the disk before `make`.

    One that is made from another shares its connections and its writer, and leaves them open.
    """

    def __init__(self, location: "StoreLike") -> None:
        self._owner: Store = location._owner if isinstance(location, Store) else self
        self.file: Path = (
            location.file if isinstance(location, Store) else database.locate(location)
        )
        self.engine: Engine = (
            database.connect(self.file) if self._owner is self else self._owner.engine
        )
        self.location = f"sqlite:///{self.file.absolute()}"  # for another process
        self.name = str(self.file)  # for messages
        self.folder = self.file.parent  # for what stays on this computer
        self._is_current: bool = self._owner is not self and self._owner._is_current

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._owner is not self:
            return
        if "writer" in self.__dict__:
            self.writer.close()
        self.engine.dispose()

    def make(self) -> None:
        with database.explained(self.file):
            # For its owner only, since the vault's keys are in it.
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.file.touch(mode=0o600)

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        with database.explained(self.file), self.engine.connect() as connection:
            if not self._is_current:
                ensure_schema(connection)
                database.use_wal(connection)  # only once it is known to be ours
                self._is_current = True
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connection() as connection:
            yield connection
            connection.commit()

    def exists(self) -> bool:
        with database.explained(self.file):
            return self.file.exists()

    def rows(self, query: Executable) -> Sequence[Any]:
        """A store that was not made yet has none."""
        if not self.exists():
            return []
        with self.connection() as connection:
            return connection.execute(query).all()

    def apply(self, *changes: Change) -> None:
        """In one commit, for what goes with no event."""
        with self.transaction() as connection:
            for statement, rows in changes:
                connection.execute(statement, rows)

    def insert(self, table: Table) -> sqlite.Insert:
        """One that can be told what to do on a conflict."""
        return sqlite.insert(table)

    def put(self, table: Table, row: dict[str, Any]) -> None:
        """Adds the row, or replaces the one with its key."""
        self.make()
        self.apply(
            (
                self.insert(table).on_conflict_do_update(
                    index_elements=table.primary_key, set_=row
                ),
                [row],
            )
        )

    def claim(self, name: str, *, guards: str | None = None) -> AbstractContextManager[None]:
        """Raises CannotWork if it is taken. Once it is lost, that evaluation cannot be written.

        The name is shown to people. `guards` is the id of an evaluation that depends on it.
        """
        return claims.claim(self._claim_file(name), name)

    def is_claimed(self, name: str) -> bool:
        return claims.is_claimed(self._claim_file(name))

    @cached_property
    def writer(self) -> Writer:
        if self._owner is not self:
            return self._owner.writer
        with database.explained(self.file):
            return Writer(self.engine, self.file)

    def keys(self) -> dict[str, int]:
        """Every evaluation's id, with its key in the tables."""
        return {row.id: row.key for row in self.rows(select(evaluations.c.id, evaluations.c.key))}

    def journal(self, id_: str) -> Journal | None:
        key = self.keys().get(id_)
        return None if key is None else Journal(self, key, id_)

    def journals(self) -> list[Journal]:
        return [Journal(self, key, id_) for id_, key in self.keys().items()]

    def create(
        self, first: Sequence[Event], summary: Status, entries: Sequence[vault.Entry]
    ) -> Journal:
        """The first events and the vault's entries, in one commit."""
        head, rows = chain.START, []
        for event in first:
            head, body = chain.link(head, event)
            rows.append({"seq": head.seq, "body": body, "hash": head.hash})
        stamped = {
            "summary": json.encode(summary),
            "summary_seq": head.seq,
            "summary_hash": head.hash,
        }
        with self.transaction() as connection:
            added = insert(evaluations).values(id=summary.id, **stamped)
            key = connection.execute(added.returning(evaluations.c.key)).scalar_one()
            connection.execute(insert(events).values(evaluation=key), rows)
            for statement, values in vault.sealing(key, {}, entries):
                connection.execute(statement, values)
        journal = Journal(self, key, summary.id)
        journal.head = head
        return journal

    def particulars(self, journal: Journal) -> dict[str, vault.Particulars]:
        with self.connection() as connection:
            return vault.unseal(connection, journal.key, vault.keys(connection, journal.key))

    def claim_evaluation(self, id_: str) -> AbstractContextManager[None]:
        return self.claim(claims.of_evaluation(id_), guards=id_)

    def _claim_file(self, name: str) -> Path:
        return self._beside("claims") / f"{file_name(name)}.lock"

    def simulator_memory(self, id_: str) -> Path:
        return self._beside("simulators") / file_name(id_)

    def _beside(self, name: str) -> Path:
        file = self.file.resolve()
        return file.with_name(f"{file.stem}-{name}")

    def require_room(self) -> None:
        """Stops a run before a person presents for a result that could not be written."""
        with database.explained(self.file):
            free = shutil.disk_usage(self.file).free
        if free < MIN_FREE_BYTES:
            raise CannotWork(
                f"the disk of the store {self.file} is all but full; free some space on it, "
                "then give the same command again"
            )


StoreLike = str | Path | Store  # a folder, a URL, or a store that is open already
