"""Reads annexes: what an event says to the lab alone, such as a customer's name."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

from msgspec import json

from biorig.errors import CannotWork
from biorig.store.db.tables import person_keys, samples
from biorig.store.journal.notes import ANNEX, Note, owner
from biorig.store.store import Store
from biorig.store.vault import SEALED, Sealed

Annexes = dict[int, Note | None]  # by their event's seq, in order; None if it cannot be opened

_WITH_KEYS = SEALED.add_columns(samples.c.evaluation, person_keys.c.wrapped).outerjoin(
    person_keys,
    (person_keys.c.evaluation == samples.c.evaluation) & (person_keys.c.person == samples.c.person),
)


def read(store: Store, name: str, evaluations: Collection[int]) -> dict[int, Annexes]:
    """Returns the annexes of that name by their evaluation's key. It reads no journal."""
    query = _WITH_KEYS.where(samples.c.kind == ANNEX + name, samples.c.evaluation.in_(evaluations))
    found: dict[int, Annexes] = defaultdict(dict)
    for *sealed, evaluation, wrapped in sorted(store.rows(query), key=lambda row: int(row.name)):
        row = Sealed._make(sealed)
        found[evaluation][int(row.name)] = _opened(store, row, wrapped) if wrapped else None
    return found


def _opened(store: Store, row: Sealed, wrapped: bytes) -> Note | None:
    with suppress(CannotWork):
        keys = {row.person: store.key.unwrap(wrapped, row.person)}
        note = json.decode(row.opened(keys), type=Note)
        if owner(int(row.name), note.digest) == row.person:
            return note
    return None
