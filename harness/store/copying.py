"""Copying a store's records as they are at one moment, without its keys."""

from sqlalchemy import Connection, insert, select

from harness.store.store import Store
from harness.store.tables import metadata

# Secrets, what is only under way, and tokens, of which a revoked one must not come back.
_LEFT_OUT = {
    "person_keys",
    "lab_keys",
    "inbox",
    "answers",
    "bookings",
    "holders",
    "tokens",
    "sessions",
}
_AT_ONCE = {"samples": 16, "blocks": 1, "reports": 1}


def copy_records(source: Store, target: Connection) -> None:
    with source.connection() as connection:
        connection.exec_driver_sql("BEGIN")  # one snapshot, whatever a run writes meanwhile
        for table in (table for table in metadata.sorted_tables if table.name not in _LEFT_OUT):
            at_once = _AT_ONCE.get(table.name, 2_000)
            rows = connection.execute(select(table).execution_options(yield_per=at_once))
            for batch in rows.mappings().partitions():
                target.execute(insert(table), [*map(dict, batch)])
