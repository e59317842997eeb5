"""The vault: people's particulars and samples, each sealed under a key of its person.

Deleting a person's key, or a note's, erases all that is sealed under it. The lab's own secrets,
such as the key that signs reports, are here too, and no backup holds them.
"""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from msgspec import Struct, json
from sqlalchemy import bindparam, func, insert, select

from biorig.store.db.cipher import decrypt, encrypt, generate_key
from biorig.store.db.store_key import StoreKey
from biorig.store.db.tables import deleting, lab_keys, person_keys, samples, vault
from biorig.store.db.writer import Statement
from biorig.store.idempotency import forgetting
from biorig.store.store import Store

TEMPLATE = "template"  # kept for as long as its reference is
PICTURES = ("sample", "witness")  # each has a `kept` event
FOR_REVIEW = "review"  # a sample with a `kept` event, which goes once no ruling needs it
ILLUSTRATING = ILLUSTRATION, CAPTION = "picture", "caption"  # the two rows of a lab's own picture
PIECE = "piece"  # of a large sample, whose own row says how to read them
FILE = "file"  # where some of a person's data was exported to


def read_keys(
    store: Store, evaluation: int, owners: Sequence[str] | None = None
) -> dict[str, bytes]:
    """Returns the keys by their owner, a person or a note. It takes the store key."""
    query = select(person_keys.c.person, person_keys.c.wrapped).filter_by(evaluation=evaluation)
    if owners is not None:
        query = query.where(person_keys.c.person.in_(owners))
    return {owner: store.key.unwrap(wrapped, owner) for owner, wrapped in store.rows(query)}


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


def read_lab_key(store: Store, name: str) -> bytes | None:
    wrapped = store.value(select(lab_keys.c.wrapped).filter_by(name=name))
    return None if wrapped is None else store.key.unwrap(wrapped, name)


def obtain_lab_key(store: Store, name: str, make: Callable[[], bytes]) -> bytes:
    """Returns a secret, which it makes the first time. Two who do so at once get the same."""
    while (secret := read_lab_key(store, name)) is None:
        row = _lab_key_row(store, name, make())
        store.apply((store.insert(lab_keys).on_conflict_do_nothing(), [row]))
    return secret


def replace_lab_key(store: Store, name: str, secret: bytes) -> None:
    store.put(lab_keys, _lab_key_row(store, name, secret))


def _lab_key_row(store: Store, name: str, secret: bytes) -> dict[str, str | bytes]:
    store.make()
    return {"name": name, "wrapped": store.key.wrap(secret, name)}


class Particulars(Struct, frozen=True, omit_defaults=True):
    """What the crew table says about one SUBJECT."""

    id: str
    person: str
    details: dict[str, str]
    consent_from: date | None = None


class Entry(NamedTuple):
    pseudonym: str  # of a SUBJECT, or of an ARTEFACT that is made from one
    person: str
    particulars: Particulars


def pseudonym(prefix: str) -> str:
    """Returns a new pseudonym. It is random, so that nothing leads from it to a name."""
    return f"{prefix}-{secrets.token_hex(8)}"


def sealing(
    store_key: StoreKey, evaluation: int, known: Mapping[str, bytes], entries: Sequence[Entry]
) -> list[Statement]:
    """Returns the statements that add or replace entries, and keys for people not `known`."""
    new = {entry.person: generate_key() for entry in entries if entry.person not in known}
    key_of = {**known, **new}
    rows = [
        {
            "evaluation": evaluation,
            "subject": pseudonym,
            "person": person,
            "sealed": encrypt(key_of[person], json.encode(particulars), pseudonym),
        }
        for pseudonym, person, particulars in entries
    ]
    statements: list[Statement] = [
        (deleting(vault, "evaluation", "subject"), rows if known else []),
        (insert(vault), rows),
        adding_keys(store_key, evaluation, new),
    ]
    return [(statement, rows) for statement, rows in statements if rows]


def people_of_entries(store: Store, evaluation: int) -> dict[str, str]:
    """Returns whose each entry is, by its pseudonym."""
    query = select(vault.c.subject, vault.c.person).filter_by(evaluation=evaluation)
    return {row.subject: row.person for row in store.rows(query)}


def unseal(store: Store, evaluation: int, keys: Mapping[str, bytes]) -> dict[str, Particulars]:
    """Returns the particulars by pseudonym. Whoever has no key is left out."""
    query = select(vault.c.subject, vault.c.person, vault.c.sealed).filter_by(evaluation=evaluation)
    return {
        subject: json.decode(decrypt(keys[person], sealed, subject), type=Particulars)
        for subject, person, sealed in store.rows(query)
        if person in keys
    }


class Sealed(NamedTuple):
    """An encrypted sample, as it is stored."""

    kind: str
    name: str  # a template's reference, or the seq of a picture's ATTEMPT
    person: str
    sealed: bytes

    @classmethod
    def of(cls, kind: str, name: str, person: str, key: bytes, data: bytes) -> "Sealed":
        return cls(kind, name, person, encrypt(key, data, f"{kind} {name}"))

    def opened(self, keys: Mapping[str, bytes]) -> bytes:
        return decrypt(keys[self.person], self.sealed, f"{self.kind} {self.name}")


IS_PIECE = samples.c.kind == PIECE
SEALED = select(*samples.c[Sealed._fields]).where(~IS_PIECE)


def adding_sample(evaluation: int, sealed: Sealed) -> Statement:
    """Returns the statement that stores a sample."""
    return insert(samples), [{"evaluation": evaluation, **sealed._asdict()}]


def discarding_sample(evaluation: int, kind: str, *names: str) -> Statement:
    """Returns the statement that deletes the samples of one kind that have these names."""
    rows = [{"evaluation": evaluation, "kind": kind, "name": name} for name in names]
    return deleting(samples, "evaluation", "kind", "name"), rows


def discarding_illustrations(evaluation: int, people: Sequence[str]) -> Statement:
    """Returns the statement that deletes the lab's pictures of those people."""
    rows = [
        {"evaluation": evaluation, "kind": k, "person": p} for p in people for k in ILLUSTRATING
    ]
    return deleting(samples, "evaluation", "kind", "person"), rows


def replacing_samples(evaluation: int, new: Sequence[Sealed]) -> list[Statement]:
    """Returns the statements that store samples, in place of any of the same kind and name."""
    rows = [{"evaluation": evaluation, **sealed._asdict()} for sealed in new]
    return [(deleting(samples, "evaluation", "kind", "name"), rows), (insert(samples), rows)]


def read_samples(store: Store, evaluation: int, **having: str) -> Iterator[Sealed]:
    """Yields the samples whose columns have the values in `having`."""
    query = SEALED.filter_by(evaluation=evaluation, **having).order_by("kind", "name")
    return map(Sealed._make, store.stream(query, 16))


def count_samples(store: Store, kind: str) -> int:
    """Returns how many samples of that kind the whole store has."""
    return int(store.value(select(func.count()).select_from(samples).filter_by(kind=kind)))


def erasing(evaluation: int, person: str) -> list[Statement]:
    """Returns the statements that delete a person's key, details, samples and API answers.

    The pieces of large samples are swept up after that commit, which they would make too long.
    """
    row = {"evaluation": evaluation, "person": person}
    theirs = [(deleting(table, *row), [row]) for table in (person_keys, vault)]
    but_pieces = deleting(samples, *row).where(samples.c.kind != bindparam("kind"))
    return [*theirs, (but_pieces, [row | {"kind": PIECE}]), forgetting(evaluation)]


def scrub(store: Store) -> list[str]:
    """Removes stale copies of deleted keys. Returns the places that it could not reach."""
    with store.database.explained():
        return store.database.scrub(person_keys)


def beyond_reach(store: Store) -> tuple[str, ...]:
    """Returns where the database itself keeps copies that no client can delete."""
    return store.database.beyond_reach
