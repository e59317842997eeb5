"""Copying a store's records as they are at one moment, without its keys."""

from sqlalchemy import Connection, insert, select

from harness.store.store import Store
from harness.store.tables import inbox, metadata, person_keys, samples

_LEFT_OUT = (person_keys, inbox)


def copy_records(source: Store, target: Connection) -> None:
    with source.connection() as connection:
        connection.exec_driver_sql("BEGIN")  # one snapshot, whatever a run writes meanwhile
        for table in (table for table in metadata.sorted_tables if table not in _LEFT_OUT):
            at_once = 16 if table is samples else 2_000
            rows = connection.execute(select(table).execution_options(yield_per=at_once))
            for batch in rows.mappings().partitions():
                target.execute(insert(table), [*map(dict, batch)])
