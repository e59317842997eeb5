"""What must outlive a server: each evaluation's bench, the queue of sittings, and profiles."""

from collections.abc import Callable
from time import time

from sqlalchemy import delete, insert, select, update

from biorig.store.db.tables import bookings, placements, profiles
from biorig.store.store import Store


def place(store: Store, id_: str, bench: str) -> None:
    """Records which bench an evaluation runs on."""
    store.put(placements, {"evaluation": id_, "bench": bench})


def benches(store: Store) -> dict[str, str]:
    """Returns the bench of each evaluation, by its id."""
    return {row.evaluation: row.bench for row in store.rows(select(placements))}


def book(store: Store, id_: str, bench: str, body: bytes) -> None:
    """Records a sitting that waits for a bench."""
    store.put(bookings, {"evaluation": id_, "bench": bench, "created": time(), "body": body})


def rebook(store: Store, id_: str, body: bytes) -> None:
    """Replaces the body of a booking, if it still stands."""
    store.execute(update(bookings).filter_by(evaluation=id_).values(body=body))


def cancel(store: Store, id_: str) -> None:
    store.execute(delete(bookings).filter_by(evaluation=id_))


def booked(store: Store) -> list[tuple[str, str, bytes]]:
    """Returns each waiting sitting's evaluation, bench and body, from the oldest on."""
    query = select(bookings.c.evaluation, bookings.c.bench, bookings.c.body)
    return [(id_, bench, body) for id_, bench, body in store.rows(query.order_by("created"))]


def put_profile(
    store: Store,
    name: str,
    body: bytes | None,
    check: Callable[[bytes | None], None] = lambda _: None,
) -> None:
    """Stores a profile, or with None deletes it. `check` may refuse, on seeing what is there."""
    store.make()
    with store.transaction() as connection:
        store.database.begin_alone(connection)
        check(connection.scalar(select(profiles.c.body).filter_by(name=name)))
        connection.execute(delete(profiles).filter_by(name=name))
        if body is not None:
            connection.execute(insert(profiles), {"name": name, "body": body})


def read_profile(store: Store, name: str) -> bytes | None:
    body: bytes | None = store.value(select(profiles.c.body).filter_by(name=name))
    return body


def profile_files(store: Store) -> dict[str, bytes]:
    return dict(sorted((row.name, row.body) for row in store.rows(select(profiles))))


def profile_names(store: Store) -> list[str]:
    return sorted(row.name for row in store.rows(select(profiles.c.name)))
