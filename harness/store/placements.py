"""Which of a server's named benches an evaluation uses. It may be said before the first event."""

from sqlalchemy import select

from harness.store.store import Store
from harness.store.tables import placements


def place(store: Store, id_: str, bench: str) -> None:
    store.put(placements, {"evaluation": id_, "bench": bench})


def benches(store: Store) -> dict[str, str]:
    """By evaluation id."""
    return {row.evaluation: row.bench for row in store.rows(select(placements))}
