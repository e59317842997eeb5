"""A store: the connections to its database, its writer, its key and its claims.

It refuses a database that holds less than was recorded, since that hides results.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy import Connection, Executable, Table, func, select

from biorig.errors import BadInput, CannotWork, UnsoundJournal
from biorig.store import claims
from biorig.store.db.base import Database
from biorig.store.db.migrate import ensure_schema
from biorig.store.db.sqlite import FILE_NAME, Sqlite
from biorig.store.db.store_key import StoreKey
from biorig.store.db.tables import ends, evaluations, key_check
from biorig.store.db.writer import Statement, Writer

if TYPE_CHECKING:
    from biorig.store.db.base import Insert

_CURE = (
    "Put back the store's whole folder. If that is lost, `biorig backup` and then "
    "`biorig restore` into a new store go on from what is left, and record the loss"
)


class Incomplete(UnsoundJournal):
    """Events that were shown may be missing from the database."""


class Store:
    """The store in a folder or at a URL.

    Any thread may use it; nothing is written before `make`.
    """

    def __init__(self, location: str | Path) -> None:
        self.database: Database = database_at(location)
        self.writer = Writer(self.database)
        self.key = StoreKey(self.database)
        self.engine = self.database.engine
        self.engine.update_execution_options(store_key=self.key)
        self.name = self.database.name  # for messages
        self.location = self.database.location  # for another process; it may hold a password
        self.folder = self.database.folder  # for what stays on this computer
        self._opening = Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.writer.close()
        self.database.close()

    def exists(self) -> bool:
        with self.database.explained():
            return self.database.is_ready or self.database.exists()

    def make(self) -> None:
        """Creates the store, unless it is there."""
        if not self.database.is_ready:
            with self.database.explained():
                self.database.make()
            self._get_ready()

    def _get_ready(self) -> None:
        with self._opening, self.database.explained():
            if not self.database.is_ready:
                ensure_schema(self.database)
                self.database.is_ready = True

    def marks(self) -> dict[int, int]:
        """Returns the seq that each journal is known to have reached, by its key.

        Raises Incomplete if the database as a whole cannot be vouched for.
        """
        if not self.database.is_whole:
            with self.connection() as connection:
                _require_whole_store(self.database, connection)
            self.database.is_whole = True
        with self.database.explained():
            return (self.database.marks and self.database.marks.read()) or {}

    def require_whole(self) -> None:
        """Raises Incomplete if the database, or any journal in it, holds less than was recorded."""
        marks = self.marks()
        with self.connection() as connection:
            reached = ends(connection)
        for id_, key in self.keys().items():
            require_whole_journal(id_, reached.get(key, 0), marks.get(key, 0))

    def skip_completeness_checks(self) -> None:
        """Lets a backup be read, which is by nature behind its store."""
        self.database.is_whole, self.database.marks = True, None

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        self._get_ready()
        with self.database.explained(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connection() as connection:
            yield connection
            connection.commit()

    def rows(self, query: Executable, **values: object) -> Sequence[Any]:
        """Returns a query's rows, for those values. A store that was not made yet has none."""
        if not self.exists():
            return []
        with self.connection() as connection:
            return connection.execute(query, values).all()

    def value(self, query: Executable) -> Any:
        """Returns the first column of a query's first row, or None."""
        return next((row[0] for row in self.rows(query)), None)

    def stream(self, query: Executable, at_once: int) -> Iterator[Any]:
        """Yields a query's rows, fetching so many at once."""
        query = query.execution_options(yield_per=at_once)
        with self.connection() as connection, connection.execute(query) as rows:
            for batch in rows.partitions():
                yield from batch

    def apply(self, *statements: Statement) -> None:
        """Runs statements in one commit, for what goes with no event."""
        with self.transaction() as connection:
            for statement, rows in statements:
                connection.execute(statement, rows)

    def execute(self, statement: Executable) -> int:
        """Commits one statement, and returns how many rows it changed."""
        with self.transaction() as connection:
            return connection.execute(statement).rowcount

    def insert(self, table: Table) -> "Insert":
        """Returns an INSERT that can be told what to do on a conflict."""
        return self.database.insert(table)

    def put(self, table: Table, row: dict[str, Any]) -> None:
        """Adds the row, or replaces the one with its key."""
        self.make()
        adding = self.insert(table).values(row)
        self.execute(adding.on_conflict_do_update(index_elements=table.primary_key, set_=row))

    @contextmanager
    def claim(self, name: str, *, guards: str | None = None) -> Iterator[None]:
        """Holds a claim, or raises CannotWork if it is taken. The name is shown to people.

        `guards` is the id of an evaluation that cannot be written once this claim is lost.
        """
        self.make()
        with ExitStack() as stack:
            with self.database.explained():
                stack.enter_context(self.database.claim(name, guards))
            yield

    def claim_evaluation(self, id_: str) -> AbstractContextManager[None]:
        return self.claim(claims.of_evaluation(id_), guards=id_)

    def is_claimed(self, name: str) -> bool:
        with self.database.explained():
            return self.exists() and self.database.is_claimed(name)

    def keys(self) -> dict[str, int]:
        """Returns every evaluation's id, from the oldest on, with its key in the tables."""
        query = select(evaluations.c.id, evaluations.c.key).order_by(evaluations.c.key)
        return {row.id: row.key for row in self.rows(query)}

    def simulator_memory(self, id_: str) -> Path:
        """Returns the file in which an evaluation's simulator keeps its state."""
        return self.database.beside("simulators") / claims.file_name(id_)

    def require_free_space(self, size: int = 0) -> None:
        """Raises CannotWork unless there is room for a result, and for a sample of that size."""
        with self.database.explained():
            self.database.require_free_space(size)


def database_at(location: str | Path) -> Database:
    """Returns the database at a location. No message repeats a URL: it may hold a password."""
    text = os.fspath(location)
    if url := re.fullmatch(r"sqlite:///([^?:][^?]*)", text):
        return Sqlite(Path(url[1]))
    if url := re.fullmatch(r"(?i)postgres(?:ql)?(?:\+psycopg)?://(.*)", text.strip()):
        if not find_spec("psycopg"):
            raise CannotWork(
                "PostgreSQL needs psycopg; install it: pip install 'biorig[postgres]'",
                field="store",
            )
        from biorig.store.db.postgres import Postgres

        return Postgres(f"postgresql://{url[1]}")
    if not text.strip() or re.search(r"^\s*[\w+]{2,}:|://|\b(password|dbname)\s*=", text):
        raise BadInput(
            "give a folder, sqlite:///path/to/file.db or postgresql://user@host/database",
            field="store",
        )
    database = Sqlite(Path(text).expanduser() / FILE_NAME)
    with database.explained():
        if database.folder.is_file():
            raise BadInput(f"{database.folder} is a file; give a folder", field="store")
    return database


def _require_whole_store(database: Database, connection: Connection) -> None:
    """Raises Incomplete if the database is a backup, or may have lost an evaluation."""
    marks = database.marks.read() if database.marks else {}  # first, so that none is too new
    last = connection.scalar(select(func.max(evaluations.c.key))) or 0
    if last and not connection.scalar(select(key_check.c.value)):
        raise Incomplete(
            f"{database.name} is a backup, which lacks whatever came after it. "
            "Make a store from it with `biorig restore`"
        )
    if marks is None:
        assert database.marks
        raise Incomplete(
            f"{database.marks.file} is missing, so nothing shows that {database.name} holds "
            f"all that was recorded. {_CURE}"
        )
    if max(marks, default=0) > last:
        raise Incomplete(f"{database.name} lacks an evaluation that it once held. {_CURE}")


def require_whole_journal(id_: str, last: int, mark: int) -> None:
    """Raises Incomplete if a journal ends before its high-water mark."""
    if last < mark:
        raise Incomplete(
            f"the database has {last} events of {id_!r}, and {mark} were recorded: it is an older "
            f"copy, or has lost its -wal file. {_CURE}"
        )
