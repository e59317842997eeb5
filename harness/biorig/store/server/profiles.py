"""Uploaded profiles. An evaluation freezes its own copy, so one may be replaced at any time."""

from sqlalchemy import select

from biorig.store.db.tables import profiles
from biorig.store.store import Store


def put(store: Store, name: str, body: bytes) -> None:
    store.put(profiles, {"name": name, "body": body})


def read(store: Store, name: str) -> bytes | None:
    rows = store.rows(select(profiles.c.body).filter_by(name=name))
    return rows[0].body if rows else None


def names(store: Store) -> list[str]:
    return sorted(row.name for row in store.rows(select(profiles.c.name)))
