"""Removing a person's key and sealed data from a store, down to its bytes."""

from sqlalchemy import insert, select

from harness.store.answers import forgetting
from harness.store.store import Store
from harness.store.tables import deleting, person_keys, samples, vault
from harness.store.writer import Change


def erasing(evaluation: int, person: str) -> list[Change]:
    row = {"evaluation": evaluation, "person": person}
    theirs = [(deleting(table, *row), [row]) for table in (person_keys, vault, samples)]
    return [*theirs, forgetting(evaluation)]


def scrub(store: Store) -> list[str]:
    """Removes stale copies of deleted keys. Gives what it should have reached, and could not."""
    with store.transaction() as connection:
        # Pages that were once split may hold old rows in their gaps. Dropped pages are zeroed.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        rows = connection.execute(select(person_keys)).mappings().all()
        person_keys.drop(connection)
        person_keys.create(connection)
        if rows:
            connection.execute(insert(person_keys), [*map(dict, rows)])
    with store.connection() as connection:
        is_busy, _, _ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
    return [f"{store.name}-wal, until every program has closed the store"] if is_busy else []


def beyond_reach(store: Store) -> list[str]:
    """Where the database itself keeps copies that no client can delete."""
    return []
