"""A store: the connections to its database, its writer, its key and its claims."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy import Connection, Executable, Table, select

from biorig.store import claims
from biorig.store.db.base import Database
from biorig.store.db.completeness import ends, require_whole_journal, require_whole_store
from biorig.store.db.location import database_at
from biorig.store.db.migrate import ensure_schema
from biorig.store.db.store_key import StoreKey
from biorig.store.db.tables import evaluations
from biorig.store.db.writer import Statement, Writer

if TYPE_CHECKING:
    from biorig.store.db.base import Insert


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
                require_whole_store(self.database, connection)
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

    def rows(self, query: Executable) -> Sequence[Any]:
        """Returns a query's rows. A store that was not made yet has none."""
        if not self.exists():
            return []
        with self.connection() as connection:
            return connection.execute(query).all()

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

    def insert(self, table: Table) -> "Insert":
        """Returns an INSERT that can be told what to do on a conflict."""
        return self.database.insert(table)

    def put(self, table: Table, row: dict[str, Any]) -> None:
        """Adds the row, or replaces the one with its key."""
        self.make()
        adding = self.insert(table).values(row)
        with self.transaction() as connection:
            connection.execute(
                adding.on_conflict_do_update(index_elements=table.primary_key, set_=row)
            )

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

    def require_free_space(self) -> None:
        """Stops a run before a person presents for a result that could not be written."""
        with self.database.explained():
            self.database.require_free_space()
