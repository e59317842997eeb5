"""The lab's own secrets, such as the key that signs reports. No backup holds them."""

from collections.abc import Callable

from sqlalchemy import select

from harness.store.store import Store
from harness.store.tables import lab_keys


def read(store: Store, name: str) -> bytes | None:
    rows = store.rows(select(lab_keys.c.secret).filter_by(name=name))
    return rows[0].secret if rows else None


def obtain(store: Store, name: str, make: Callable[[], bytes]) -> bytes:
    """Makes it the first time. Of two that do so at once, both get the same."""
    while (secret := read(store, name)) is None:
        store.make()
        adding = store.insert(lab_keys).on_conflict_do_nothing()
        store.apply((adding, [{"name": name, "secret": make()}]))
    return secret


def replace(store: Store, name: str, secret: bytes) -> None:
    store.put(lab_keys, {"name": name, "secret": secret})
