"""A store in one file on this computer."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from time import monotonic, sleep
from typing import Any

from sqlalchemy import URL, Connection, PoolProxiedConnection, Table, create_engine, event, select
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.exc import DBAPIError

from harness.errors import CannotWork, UnsoundJournal
from harness.store import claims
from harness.store.database import ENGINE_OPTIONS, Database

FILE_NAME = "biorig.db"
BUSY_TIMEOUT_S = 30
MIN_FREE_BYTES = 16 << 20  # several times what a checkpoint of the WAL can take at once

_PRAGMAS = (
    "synchronous=FULL",  # a commit returns only once it is on the disk
    "fullfsync=ON",  # the same on macOS, whose plain fsync stops at the drive's cache
    "secure_delete=ON",  # a deleted key must not linger in a free page
    "foreign_keys=ON",
)

_ROOM = "free some space on its disk, then give the same command again"
_CURES = {
    sqlite3.SQLITE_FULL: f"the disk is full; {_ROOM}",
    sqlite3.SQLITE_IOERR: f"the disk is full or failing; {_ROOM}",
    sqlite3.SQLITE_BUSY: "another program holds it locked; close that, then try again",
    sqlite3.SQLITE_READONLY: "it can only be read; work on a copy of its folder",
    sqlite3.SQLITE_CORRUPT: "it is damaged; restore it from a copy",
    sqlite3.SQLITE_NOTADB: "it is not a biorig store; check --store",
}


class Sqlite(Database):
    def __init__(self, file: Path) -> None:
        self._file = file
        self.name = str(file)
        self.location = f"sqlite:///{file.absolute()}"
        self.folder = file.parent
        self.engine = create_engine(
            _url(file), connect_args={"timeout": BUSY_TIMEOUT_S}, **ENGINE_OPTIONS
        )
        event.listen(self.engine, "connect", _make_durable)
        self._writers: PoolProxiedConnection | None = None

    def exists(self) -> bool:
        return self._file.exists()

    def make(self) -> None:
        # For its owner only, since the vault's keys are in it.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file.touch(mode=0o600)

    def adopt(self, connection: Connection) -> None:
        """Lets readers work beside a run. SQLite does not wait for the lock that this takes."""
        deadline = monotonic() + BUSY_TIMEOUT_S
        while True:
            try:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL").close()
                return
            except DBAPIError as error:
                if _code(error.orig) != sqlite3.SQLITE_BUSY or monotonic() > deadline:
                    raise
            sleep(0.01)

    def begin_alone(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def begin_snapshot(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def insert(self, table: Table) -> Insert:
        return Insert(table)

    @contextmanager
    def writing(self) -> Iterator[Any]:
        self._writers = self._writers or self.engine.raw_connection()
        connection: Any = self._writers.dbapi_connection
        with connection:
            yield connection.cursor()

    def claim(self, name: str, guards: str | None) -> AbstractContextManager[None]:
        return claims.claim(self._lock(name), name)

    def is_claimed(self, name: str) -> bool:
        return claims.is_claimed(self._lock(name))

    def _lock(self, name: str) -> Path:
        return self.beside("claims") / f"{claims.file_name(name)}.lock"

    def require_claims(self, id_: str) -> None:
        """A lock on a file is never lost."""

    def may_have_letters(self, evaluation: int) -> bool:
        return True

    def require_room(self) -> None:
        if shutil.disk_usage(self._file).free < MIN_FREE_BYTES:
            raise CannotWork(
                f"the disk of the store {self.name} is all but full; free some space on it, "
                "then give the same command again"
            )

    def scrub(self, table: Table) -> list[str]:
        with self.engine.begin() as connection:
            # Pages that were once split may hold old rows in their gaps. Dropped pages are zeroed.
            self.begin_alone(connection)
            rows = connection.execute(select(table)).mappings().all()
            table.drop(connection)
            table.create(connection)
            if rows:
                connection.execute(table.insert(), [*map(dict, rows)])
        with self.engine.connect() as connection:
            is_busy, _, _ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
        return [f"{self.name}-wal, until every program has closed the store"] if is_busy else []

    def beside(self, name: str) -> Path:
        file = self._file.resolve()
        return file.with_name(f"{file.stem}-{name}")

    def explain(self, cause: BaseException) -> CannotWork:
        code, detail = _code(cause), getattr(cause, "strerror", cause)
        cure = _CURES.get(code, "check --store, the folder's permissions and the free space")
        kind = UnsoundJournal if code == sqlite3.SQLITE_CORRUPT else CannotWork
        return kind(f"cannot use the store {self.name} ({detail}): {cure}")

    def close(self) -> None:
        if self._writers:
            self._writers.close()
            self._writers = None
        super().close()


def _url(file: Path) -> URL:
    """A store that cannot be written, such as on an archive's disk, can still be read."""
    is_writable = os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)
    if is_writable or not os.access(file, os.R_OK):
        return URL.create("sqlite", database=str(file))
    # A reader needs a WAL, which it cannot make here, unless it is told that nothing changes.
    real = file.resolve()
    how = {"mode": "ro"} if Path(f"{real}-wal").exists() else {"mode": "ro", "immutable": "1"}
    return URL.create("sqlite", database=real.as_uri(), query={"uri": "true", **how})


def _make_durable(connection: sqlite3.Connection, _: Any) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _code(cause: object) -> int:
    return int(getattr(cause, "sqlite_errorcode", 0)) & 0xFF
