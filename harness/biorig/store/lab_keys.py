"""The lab's own secrets, such as the key that signs reports. No backup holds them."""

from collections.abc import Callable

from sqlalchemy import select

from biorig.store.db.tables import lab_keys
from biorig.store.store import Store


def read(store: Store, name: str) -> bytes | None:
    rows = store.rows(select(lab_keys.c.wrapped).filter_by(name=name))
    return store.key.unwrap(rows[0].wrapped, name) if rows else None


def obtain(store: Store, name: str, make: Callable[[], bytes]) -> bytes:
    """Returns a secret, which it makes the first time. Two who do so at once get the same."""
    while (secret := read(store, name)) is None:
        row = _row(store, name, make())
        store.apply((store.insert(lab_keys).on_conflict_do_nothing(), [row]))
    return secret


def replace(store: Store, name: str, secret: bytes) -> None:
    store.put(lab_keys, _row(store, name, secret))


def _row(store: Store, name: str, secret: bytes) -> dict[str, str | bytes]:
    store.make()
    return {"name": name, "wrapped": store.key.wrap(secret, name)}
