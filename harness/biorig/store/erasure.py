"""Removes a person's key and sealed data from a store, down to its bytes."""

from biorig.store.db.tables import deleting, person_keys, samples, vault
from biorig.store.db.writer import Statement
from biorig.store.server.idempotency import forgetting
from biorig.store.store import Store


def erasing(evaluation: int, person: str) -> list[Statement]:
    """Returns the statements that delete a person's key, details, samples and API answers."""
    row = {"evaluation": evaluation, "person": person}
    theirs = [(deleting(table, *row), [row]) for table in (person_keys, vault, samples)]
    return [*theirs, forgetting(evaluation)]


def scrub(store: Store) -> list[str]:
    """Removes stale copies of deleted keys. Returns the places that it could not reach."""
    with store.database.explained():
        return store.database.scrub(person_keys)


def beyond_reach(store: Store) -> tuple[str, ...]:
    """Returns where the database itself keeps copies that no client can delete."""
    return store.database.beyond_reach
