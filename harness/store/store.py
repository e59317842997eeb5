"""A store: one database, and the folder around it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import json
from sqlalchemy import Connection, insert, select

from harness.errors import CannotWork
from harness.method.events import Event
from harness.method.status import Status
from harness.store import chain, database, vault
from harness.store.claims import file_name
from harness.store.journal import Journal
from harness.store.schema import ensure_schema
from harness.store.tables import evaluations, events
from harness.store.writer import Writer

MIN_FREE_BYTES = 16 << 20  # several times what a checkpoint of the WAL can take at once


class Store:
    """Nothing is written to the disk before `make`."""

    def __init__(self, location: str | Path) -> None:
        self.file = database.locate(location)
        self.engine = database.connect(self.file)
        self._is_current = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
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

    @cached_property
    def writer(self) -> Writer:
        with database.explained(self.file):
            return Writer(self.engine, self.file)

    def keys(self) -> dict[str, int]:
        """Every evaluation's id, with its key in the tables."""
        with database.explained(self.file):
            if not self.file.exists():
                return {}
        with self.connection() as connection:
            rows = connection.execute(select(evaluations.c.id, evaluations.c.key))
            return {row.id: row.key for row in rows}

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

    def claim_file(self, id_: str) -> Path:
        return self._beside("claims") / f"{file_name(id_)}.lock"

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
