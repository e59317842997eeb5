"""The key of each person and each note. Deleting it erases all that is sealed under it."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, insert, select

from biorig.store.db.cipher import generate_key
from biorig.store.db.store_key import StoreKey
from biorig.store.db.tables import person_keys
from biorig.store.db.writer import Statement


def read_keys(
    connection: Connection, evaluation: int, owners: Sequence[str] | None = None
) -> dict[str, bytes]:
    """Returns the keys by their owner, a person or a note. It takes the store key."""
    query = select(person_keys.c.person, person_keys.c.wrapped).filter_by(evaluation=evaluation)
    if owners is not None:
        query = query.where(person_keys.c.person.in_(owners))
    unwrap = StoreKey.of(connection).unwrap
    return {owner: unwrap(wrapped, owner) for owner, wrapped in connection.execute(query).all()}


def adding_keys(store_key: StoreKey, evaluation: int, keys: Mapping[str, bytes]) -> Statement:
    """Returns the statement that stores keys. No clear key is ever sent to the database."""
    return insert(person_keys), [
        {"evaluation": evaluation, "person": owner, "wrapped": store_key.wrap(key, owner)}
        for owner, key in keys.items()
    ]


def new_key(store_key: StoreKey, evaluation: int, owner: str) -> tuple[bytes, Statement]:
    """Returns a new key, and the statement that stores it."""
    key = generate_key()
    return key, adding_keys(store_key, evaluation, {owner: key})
