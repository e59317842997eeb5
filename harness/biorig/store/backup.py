"""Copies a store's records as they are at one moment."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from sqlalchemy import Executable, Table, delete, select, union

from biorig.errors import Argument, BadInput
from biorig.store.db.tables import (
    ends,
    evaluations,
    key_check,
    lab_keys,
    metadata,
    person_keys,
    samples,
    vault,
)
from biorig.store.journal.journal import Journal
from biorig.store.store import Store
from biorig.store.vault import IS_PIECE, adding_keys

# Secrets, what is only under way, and tokens, of which a revoked one must not come back.
_LEFT_OUT = {
    "person_keys",
    "lab_keys",
    "key_check",
    "inbox",
    "answers",
    "bookings",
    "holders",
    "tokens",
    "sessions",
}
_AT_ONCE = {"samples": 16, "blocks": 1, "reports": 1}
_BATCHES_A_COMMIT = 32
_PIECES = select(samples.c.evaluation, samples.c.name).where(IS_PIECE)


def copy_records(source: Store, target: Store, *, with_keys: bool = False) -> None:
    """Copies all records into a store that has no evaluation.

    With keys it is a store to be used, and gets all or nothing. Without, it is a scratch copy.
    """
    target.make()
    target.marks()  # raises if it only seems to be empty
    if with_keys:
        target.key.require()
    with target.transaction() as connection:
        target.database.begin_alone(connection)
        refuse_unless_empty(target)
        batches = count(1)
        for table, rows in _records(source):
            adding = target.insert(table)
            if table is evaluations:  # which come twice, and the later counts
                newer = dict(adding.excluded.items())
                adding = adding.on_conflict_do_update(index_elements=["key"], set_=newer)
            else:  # a server may have put a profile or a placement there already
                adding = adding.on_conflict_do_nothing()
            connection.execute(adding, rows)
            if not with_keys and table is samples and next(batches) % _BATCHES_A_COMMIT == 0:
                connection.commit()  # or its log would hold every video a second time
        for journal in Journal.all_in(source) if with_keys else ():
            if keys := sealing_keys(journal):
                connection.execute(*adding_keys(target.key, journal.key, keys))
        reached = ends(connection)
    with target.database.explained():
        for key, seq in reached.items():
            target.database.mark(key, seq)


def owners_in(journal: Journal) -> set[str]:
    """Returns the people and the notes under whose keys something is sealed."""
    sealed = select(vault.c.person), select(samples.c.person).where(~IS_PIECE)
    owners = (query.filter_by(evaluation=journal.key) for query in sealed)
    return {owner for (owner,) in journal.store.rows(union(*owners))}


def sealing_keys(journal: Journal) -> dict[str, bytes]:
    """Returns the keys that a copy needs, which leaves out those of the inbox's messages."""
    keys, owners = journal.person_keys(), owners_in(journal)
    return {owner: key for owner, key in keys.items() if owner in owners}


def rekey(copy: Store, keys: Mapping[int, Mapping[str, bytes]]) -> None:
    """Gives a scratch copy a store key of its own, and each evaluation these keys."""
    with copy.transaction() as connection:
        for table in (person_keys, lab_keys, key_check):
            connection.execute(delete(table))
        copy.key.adopt_in_memory(connection)
    copy.apply(*(adding_keys(copy.key, key, theirs) for key, theirs in keys.items() if theirs))


def refuse_unless_empty(target: Store) -> None:
    if target.keys():
        raise BadInput(f"{target.name} has evaluations; restore into a new ", Argument("store"))


def _records(source: Store) -> Iterator[tuple[Table, list[dict[str, Any]]]]:
    """Yields the rows of one moment.

    Pieces never change, so those that are there go ahead of it. A snapshot that lasted for all of
    them would hold up checkpoints, and then a sitting.
    """
    ahead = source.rows(_PIECES)
    yield from _batch(evaluations, source.rows(select(evaluations)))
    for piece in ahead:
        yield from _batch(samples, source.rows(_row_of(*piece)))
    with source.connection() as connection:
        source.database.begin_snapshot(connection)
        for table in (table for table in metadata.sorted_tables if table.name not in _LEFT_OUT):
            at_once = _AT_ONCE.get(table.name, 2_000)
            query = select(table).where(~IS_PIECE) if table is samples else select(table)
            with connection.execute(query.execution_options(yield_per=at_once)) as rows:
                for batch in rows.partitions():
                    yield from _batch(table, batch)
        for piece in {*connection.execute(_PIECES)} - {*ahead}:
            yield from _batch(samples, connection.execute(_row_of(*piece)).all())


def _row_of(evaluation: int, piece: str) -> Executable:
    return select(samples).where(IS_PIECE).filter_by(evaluation=evaluation, name=piece)


def _batch(table: Table, rows: Sequence[Any]) -> Iterator[tuple[Table, list[dict[str, Any]]]]:
    if rows:
        yield table, [row._asdict() for row in rows]
