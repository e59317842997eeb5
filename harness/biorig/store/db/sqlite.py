"""A store in one file on this computer."""

import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from time import monotonic, sleep
from typing import Any

from sqlalchemy import Connection, PoolProxiedConnection, QueuePool, Table, create_engine, select
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.exc import DBAPIError

from biorig.errors import CannotWork, UnsoundJournal
from biorig.store import claims
from biorig.store.db.base import ENGINE_OPTIONS, KEY_NAME, Database, Write
from biorig.store.db.high_water_marks import Marks

FILE_NAME = "biorig.db"
BUSY_TIMEOUT_S = 30
MIN_FREE_BYTES = 16 << 20  # several times what a checkpoint of the WAL can take at once

_PRAGMAS = (
    "synchronous=FULL",  # a commit returns only once it is on the disk
    "fullfsync=ON",  # the same on macOS, whose plain fsync stops at the drive's cache
    "secure_delete=ON",  # a deleted key must not linger in a free page
    "foreign_keys=ON",
    f"journal_size_limit={MIN_FREE_BYTES}",  # a WAL that grew behind a long reader shrinks again
)

_FREE_SPACE = "free some space on its disk, then give the same command again"
_CURES = {
    sqlite3.SQLITE_FULL: f"the disk is full; {_FREE_SPACE}",
    sqlite3.SQLITE_IOERR: f"the disk is full or failing; {_FREE_SPACE}",
    sqlite3.SQLITE_BUSY: "another program holds it locked; close that, then try again",
    sqlite3.SQLITE_READONLY: "it can only be read; work on a copy of its folder",
    sqlite3.SQLITE_CORRUPT: "it is damaged; restore it from a copy",
    sqlite3.SQLITE_NOTADB: "it is not a biorig store; check its location",
}


class Sqlite(Database):
    key_cure = "Put it back from the folder that the database came from"

    def __init__(self, file: Path) -> None:
        self.name = str(file)
        self._file = file = file.absolute()  # a program may go to another folder
        self.location = f"sqlite:///{file}"
        self.folder = file.parent
        self.key_file = self.beside(KEY_NAME)
        self.marks = Marks(Path(f"{os.path.realpath(file)}-marks"))
        self._uri: str = _uri(file)
        self.engine = create_engine(
            "sqlite://", creator=lambda: _connect(self._uri), poolclass=QueuePool, **ENGINE_OPTIONS
        )
        self.is_read_only = _is_read_only(file)
        self._writer_connection: PoolProxiedConnection | None = None
        self._impatient: sqlite3.Connection | None = None  # it never waits for a lock
        self._impatient_lock = Lock()
        self._temporary: TemporaryDirectory[str] | None = None

    def exists(self) -> bool:
        return self._file.exists()

    def make(self) -> None:
        # For its owner only, since the store key lies beside it.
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

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """A store that can only be read is migrated in a temporary copy, which is read instead."""
        if not self.is_read_only:
            with self.engine.connect() as connection:
                yield connection
            return
        self._temporary = TemporaryDirectory(prefix="biorig-")
        copy = Sqlite(Path(self._temporary.name, FILE_NAME))
        with closing(_connect(self._uri)) as source, closing(_connect(copy._uri)) as target:
            source.backup(target)
        self.engine.dispose()
        self._uri, self.key_file, self.marks = copy._uri, copy.key_file, copy.marks
        try:
            with self.engine.connect() as connection:
                yield connection
        finally:
            self.engine.dispose()
            self._uri = f"{copy._uri}?mode=ro"  # or what was written would vanish with the copy

    def begin_alone(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def begin_snapshot(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def insert(self, table: Table) -> Insert:
        return Insert(table)

    @contextmanager
    def writing(self) -> Iterator[Any]:
        self._writer_connection = self._writer_connection or self.engine.raw_connection()
        connection: Any = self._writer_connection.dbapi_connection
        with connection:
            yield connection.cursor()

    def checkpoint(self) -> None:
        with suppress(sqlite3.Error), self.writing() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def write_at_once(self, writes: Sequence[Write]) -> bool:
        with self._impatient_lock:
            try:
                connection = self._impatient = self._impatient or _connect(self._uri, timeout_s=0)
                with connection:
                    for statement, rows in writes:
                        connection.executemany(statement, rows)
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY:
                    raise
                return False
        return True

    def claim(self, name: str, guards: str | None) -> AbstractContextManager[None]:
        return claims.claim(self._lock(name), name)

    def is_claimed(self, name: str) -> bool:
        return claims.is_claimed(self._lock(name))

    def is_in_use(self, connection: Connection) -> bool:
        return any(map(claims.is_claimed, self.beside("claims").glob("*.lock")))

    def _lock(self, name: str) -> Path:
        return self.beside("claims") / f"{claims.file_name(name)}.lock"

    def require_claims(self, id_: str) -> None:
        """A lock on a file is never lost."""

    def may_have_messages(self, evaluation: int) -> bool:
        return True

    def require_free_space(self, size: int) -> None:
        # Twice the margin, so that a sample which just fits leaves room for others' results.
        if shutil.disk_usage(self._file).free < MIN_FREE_BYTES * (2 if size else 1) + size:
            raise CannotWork(
                f"the disk of the store {self.name} is almost full; free some space on it, "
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
        file = Path(os.path.realpath(self._file))
        return file.with_name(f"{file.stem}-{name}")

    def explain(self, cause: BaseException) -> CannotWork:
        code, detail = _code(cause), getattr(cause, "strerror", cause)
        cure = _CURES.get(code, "check its location, the folder's permissions and the free space")
        kind = UnsoundJournal if code == sqlite3.SQLITE_CORRUPT else CannotWork
        return kind(f"cannot use the store {self.name} ({detail}): {cure}")

    def close(self) -> None:
        for connection in (self._writer_connection, self._impatient):
            if connection:
                connection.close()
        self._writer_connection = self._impatient = None
        if self.marks:
            self.marks.close()
        super().close()
        if self._temporary:
            self._temporary.cleanup()


def _is_read_only(file: Path) -> bool:
    is_writable = os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)
    return not is_writable and os.access(file, os.R_OK)


def _uri(file: Path) -> str:
    """Returns the URI to open a file by. One that cannot be written can still be read."""
    real = Path(os.path.realpath(file))
    if not _is_read_only(file):
        return real.as_uri()
    # A reader needs a WAL, which it cannot make here, unless it is told that nothing changes.
    return f"{real.as_uri()}?mode=ro{'' if Path(f'{real}-wal').exists() else '&immutable=1'}"


def _connect(uri: str, timeout_s: float = BUSY_TIMEOUT_S) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, timeout_s, check_same_thread=False, uri=True)
    try:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
    except BaseException:
        connection.close()
        raise
    return connection


def _code(cause: object) -> int:
    return int(getattr(cause, "sqlite_errorcode", 0)) & 0xFF
