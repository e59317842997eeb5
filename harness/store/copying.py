"""Copying a store's records as they are at one moment, without its keys."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Table, select

from harness.errors import BadInput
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


@contextmanager
def copying(source: Store, target: Store) -> Iterator[Connection]:
    """Into a store with no evaluation. Yields the transaction, for what must go with the copy."""
    target.make()
    with target.transaction() as connection:
        target.database.begin_alone(connection)
        refuse_unless_empty(target)
        for table, rows in _records(source):
            # A server may have put a profile or a placement there already.
            connection.execute(target.insert(table).on_conflict_do_nothing(), rows)
        yield connection


def refuse_unless_empty(target: Store) -> None:
    if target.keys():
        raise BadInput(f"{target.name} has evaluations; restore into a new --store")


def _records(source: Store) -> Iterator[tuple[Table, list[dict[str, Any]]]]:
    with source.connection() as connection:
        source.database.begin_snapshot(connection)
        for table in (table for table in metadata.sorted_tables if table.name not in _LEFT_OUT):
            at_once = _AT_ONCE.get(table.name, 2_000)
            with connection.execute(select(table).execution_options(yield_per=at_once)) as rows:
                for batch in rows.mappings().partitions():
                    yield table, [*map(dict, batch)]
