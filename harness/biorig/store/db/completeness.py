"""Refuses a database that holds less than its store has recorded, since that hides results."""

from sqlalchemy import Connection, func, select

from biorig.errors import UnsoundJournal
from biorig.store.db.base import Database
from biorig.store.db.tables import evaluations, events, key_check

_CURE = (
    "Put back the store's whole folder. If that is lost, `biorig backup` and then "
    "`biorig restore` into a new store go on from what is left, and record the loss"
)


class Incomplete(UnsoundJournal):
    """Events that were shown may be missing from the database."""


def require_whole_store(database: Database, connection: Connection) -> None:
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


def ends(connection: Connection) -> dict[int, int]:
    """Returns the seq of each journal's last event, by its key."""
    last = select(func.max(events.c.seq)).where(events.c.evaluation == evaluations.c.key)
    rows = connection.execute(select(evaluations.c.key, last.scalar_subquery()))
    return {key: seq or 0 for key, seq in rows}
