"""What a store asks of its database. All else in this package is the same on either kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Engine, Table
from sqlalchemy.exc import DBAPIError

from biorig.errors import CannotWork
from biorig.store.db.high_water_marks import Marks

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

    Insert = sqlite.Insert | postgresql.Insert

Write = tuple[str, Sequence[Sequence[Any]]]  # a compiled statement, and its rows

KEY_NAME = "store.key"

ENGINE_OPTIONS = {
    "max_overflow": -1,  # an event loop that waited for a connection could wait for itself
    "hide_parameters": True,  # they may be keys
}


class Unreachable(CannotWork):
    """The server is away. It may be back in a moment."""


class ClaimLost(CannotWork):
    """A claim expired while this process was cut off, and another has taken it since."""


class Database(ABC):
    """The operations that differ between SQLite and PostgreSQL."""

    name: str  # for messages
    location: str  # for another process; it may hold a password
    folder: Path  # for what stays on this computer
    engine: Engine
    key_file: Path  # the store key's
    key_cure: str  # what to do if that is missing
    marks: Marks | None = None  # where the database's files can be parted from each other
    beyond_reach: tuple[str, ...] = ()  # where copies of a deleted key may stay
    is_read_only = False
    is_ready = False  # it was seen to have this version's schema
    is_whole = False  # it was seen to lack no evaluation, and to be no backup

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def make(self) -> None:
        """Creates whatever must be there before the first connection."""

    @abstractmethod
    def adopt(self, connection: Connection) -> None:
        """Applies the settings that are made only once the database is known to be ours."""

    @abstractmethod
    def migrating(self) -> AbstractContextManager[Connection]:
        """Opens a connection on which the schema can be changed."""

    @abstractmethod
    def begin_alone(self, connection: Connection) -> None:
        """Begins a transaction, once no other that began this way is left."""

    @abstractmethod
    def begin_snapshot(self, connection: Connection) -> None:
        """Begins a transaction that sees one moment, whatever is written meanwhile."""

    @abstractmethod
    def insert(self, table: Table) -> "Insert": ...

    @abstractmethod
    def writing(self) -> AbstractContextManager[Any]:
        """Opens a transaction on the writer's own connection, as the driver's cursor."""

    @abstractmethod
    def claim(self, name: str, guards: str | None) -> AbstractContextManager[None]: ...

    @abstractmethod
    def is_claimed(self, name: str) -> bool: ...

    @abstractmethod
    def is_in_use(self, connection: Connection) -> bool:
        """Tells whether any claim is held."""

    @abstractmethod
    def require_claims(self, id_: str) -> None:
        """Raises ClaimLost if a claim that guards that evaluation is lost. Use in `writing`."""

    @abstractmethod
    def may_have_messages(self, evaluation: int) -> bool:
        """Tells, without blocking, whether an evaluation's inbox is worth a query."""

    @abstractmethod
    def require_free_space(self, size: int) -> None:
        """Raises CannotWork if the disk is almost full, or would be with so many bytes more."""

    @abstractmethod
    def scrub(self, table: Table) -> list[str]:
        """Removes stale copies of a table's deleted rows. Returns where some are left."""

    @abstractmethod
    def beside(self, name: str) -> Path:
        """Returns a path on this computer that belongs to this store alone."""

    @abstractmethod
    def explain(self, cause: BaseException) -> CannotWork:
        """Returns a failure of the driver or the system, in a lab's words."""

    def write_at_once(self, writes: Sequence[Write]) -> bool:
        """Commits the writes if that needs no wait but for the disk. Returns whether it did."""
        return False

    def checkpoint(self) -> None:  # noqa: B027
        """Moves the log into the database, where a later commit would have to. It never raises."""

    def other_key_files(self) -> list[Path]:
        """Returns where else on this computer the store key may be."""
        return []

    def mark(self, evaluation: int, seq: int) -> None:
        """Records how far a journal has come, after its commit and before anyone is told."""
        if self.marks:
            self.marks.advance(evaluation, seq)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Raises the driver's and the system's errors as `explain` words them."""
        try:
            yield
        except DBAPIError as error:
            raise self.explain(error.orig or error) from error
        except (self.engine.dialect.loaded_dbapi.Error, OSError) as error:
            raise self.explain(error) from error

    def close(self) -> None:
        self.engine.dispose()
