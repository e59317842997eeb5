"""Who the pseudonyms are. Each person has a key, and is erased when that is deleted."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from msgspec import Struct, json
from sqlalchemy import Connection, insert, select

from biorig.store.db.cipher import decrypt as decrypt
from biorig.store.db.cipher import encrypt as encrypt
from biorig.store.db.cipher import generate_key
from biorig.store.db.store_key import StoreKey
from biorig.store.db.tables import deleting, person_keys, vault
from biorig.store.db.writer import Change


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


def keys(
    connection: Connection, evaluation: int, owners: Sequence[str] | None = None
) -> dict[str, bytes]:
    """Returns the keys by their owner, a person or a note. It takes the store key."""
    query = select(person_keys.c.person, person_keys.c.wrapped).filter_by(evaluation=evaluation)
    if owners is not None:
        query = query.where(person_keys.c.person.in_(owners))
    unwrap = StoreKey.of(connection).unwrap
    return {owner: unwrap(wrapped, owner) for owner, wrapped in connection.execute(query).all()}


def adding_keys(store_key: StoreKey, evaluation: int, keys: Mapping[str, bytes]) -> Change:
    """Returns the statement that stores keys. No clear key is ever sent to the database."""
    return insert(person_keys), [
        {"evaluation": evaluation, "person": owner, "wrapped": store_key.wrap(key, owner)}
        for owner, key in keys.items()
    ]


def new_key(store_key: StoreKey, evaluation: int, owner: str) -> tuple[bytes, Change]:
    """Returns a new key, and the statement that stores it."""
    key = generate_key()
    return key, adding_keys(store_key, evaluation, {owner: key})


def sealing(
    store_key: StoreKey, evaluation: int, known: Mapping[str, bytes], entries: Sequence[Entry]
) -> list[Change]:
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
    changes: list[Change] = [
        (deleting(vault, "evaluation", "subject"), rows if known else []),
        (insert(vault), rows),
        adding_keys(store_key, evaluation, new),
    ]
    return [change for change in changes if change[1]]


def people(connection: Connection, evaluation: int) -> dict[str, str]:
    """Returns whose each entry is, by its pseudonym."""
    query = select(vault.c.subject, vault.c.person).filter_by(evaluation=evaluation)
    return {row.subject: row.person for row in connection.execute(query)}


def unseal(
    connection: Connection, evaluation: int, keys: Mapping[str, bytes]
) -> dict[str, Particulars]:
    """Returns the particulars by pseudonym. Whoever has no key is left out."""
    query = select(vault.c.subject, vault.c.person, vault.c.sealed).filter_by(evaluation=evaluation)
    return {
        subject: json.decode(decrypt(keys[person], sealed, subject), type=Particulars)
        for subject, person, sealed in connection.execute(query)
        if person in keys
    }
