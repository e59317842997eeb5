"""Removing a person's key and sealed data from a store, down to its bytes."""

from sqlalchemy import insert, select

from harness.store.store import Store
from harness.store.tables import deleting, person_keys, samples, vault
from harness.store.writer import Change


def erasing(evaluation: int, person: str) -> list[Change]:
    row = {"evaluation": evaluation, "person": person}
    return [(deleting(table, *row), [row]) for table in (person_keys, vault, samples)]


def scrub(store: Store) -> bool:
    """Removes stale copies of deleted keys. False if a reader keeps the WAL from being emptied."""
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
    return not is_busy
