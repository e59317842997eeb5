"""Where a store is, how its database is opened, and its failures in a lab's words."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic, sleep
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from harness.errors import BadInput, CannotWork, UnsoundJournal

FILE_NAME = "biorig.db"
BUSY_TIMEOUT_S = 30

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
    sqlite3.SQLITE_CORRUPT: "it is damaged; restore it from a copy",
    sqlite3.SQLITE_NOTADB: "it is not a biorig store; check --store",
}


def locate(store: str | Path) -> Path:
    """The database file of a store that is given as a folder or a URL."""
    text = str(store)
    if url := re.fullmatch(r"sqlite:///([^?:][^?]*)", text):
        return Path(url[1])
    if not text.strip() or re.match(r"[\w+]{2,}:", text):
        # It is not repeated, since a URL may hold a password.
        raise BadInput("--store: give a folder, or a URL of the form sqlite:///path/to/file.db")
    with explained(folder := Path(text).expanduser()):
        if folder.is_file():
            raise BadInput(f"--store: {folder} is a file; give a folder")
    return folder / FILE_NAME


def connect(file: Path) -> Engine:
    url = URL.create("sqlite", database=str(file))
    engine = create_engine(url, connect_args={"timeout": BUSY_TIMEOUT_S}, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def make_durable(connection: sqlite3.Connection, _: Any) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def use_wal(connection: Connection) -> None:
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


def _code(cause: object) -> int:
    return int(getattr(cause, "sqlite_errorcode", 0)) & 0xFF


def explain(error: Exception, file: Path) -> CannotWork:
    cause = error.orig if isinstance(error, DBAPIError) else error
    code = _code(cause)
    detail = getattr(cause, "strerror", cause)
    cure = _CURES.get(code, "check --store, the folder's permissions and the free space")
    kind = UnsoundJournal if code == sqlite3.SQLITE_CORRUPT else CannotWork
    return kind(f"cannot use the store {file} ({detail}): {cure}")


@contextmanager
def explained(file: Path) -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.Error, OSError) as error:
        raise explain(error, file) from error
