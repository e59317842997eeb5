"""Copies a store's records as they are at one moment."""

from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import Table, delete, select, union

from biorig.errors import Argument, BadInput
from biorig.store.db.tables import ends, key_check, lab_keys, metadata, person_keys, samples, vault
from biorig.store.journal.journal import Journal
from biorig.store.store import Store
from biorig.store.vault import adding_keys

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


def copy_records(source: Store, target: Store, *, with_keys: bool = False) -> None:
    """Copies all records into a store that has no evaluation, in one commit."""
    target.make()
    target.marks()  # raises if it only seems to be empty
    if with_keys:
        target.key.require()
    with target.transaction() as connection:
        target.database.begin_alone(connection)
        refuse_unless_empty(target)
        for table, rows in _records(source):
            # A server may have put a profile or a placement there already.
            connection.execute(target.insert(table).on_conflict_do_nothing(), rows)
        for journal in Journal.all_in(source) if with_keys else ():
            if keys := sealing_keys(journal):
                connection.execute(*adding_keys(target.key, journal.key, keys))
        reached = ends(connection)
    with target.database.explained():
        for key, seq in reached.items():
            target.database.mark(key, seq)


def owners_in(journal: Journal) -> set[str]:
    """Returns the people and the notes under whose keys something is sealed."""
    owners = (
        select(table.c.person).filter_by(evaluation=journal.key) for table in (vault, samples)
    )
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
        copy.key.adopt(connection)
    copy.apply(*(adding_keys(copy.key, key, theirs) for key, theirs in keys.items() if theirs))


def refuse_unless_empty(target: Store) -> None:
    if target.keys():
        raise BadInput(f"{target.name} has evaluations; restore into a new ", Argument("store"))


def _records(source: Store) -> Iterator[tuple[Table, list[dict[str, Any]]]]:
    with source.connection() as connection:
        source.database.begin_snapshot(connection)
        for table in (table for table in metadata.sorted_tables if table.name not in _LEFT_OUT):
            at_once = _AT_ONCE.get(table.name, 2_000)
            with connection.execute(select(table).execution_options(yield_per=at_once)) as rows:
                for batch in rows.mappings().partitions():
                    yield table, [*map(dict, batch)]
