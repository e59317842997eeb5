"""Who the pseudonyms are. Each person has a key, and is erased when that is deleted."""

import secrets
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from msgspec import Struct, json
from sqlalchemy import Connection, insert, select

from harness.errors import CannotWork
from harness.store.tables import deleting, person_keys, vault
from harness.store.writer import Change

_NONCE_BYTES = 12


class Particulars(Struct, frozen=True):
    """What the crew table says about one SUBJECT."""

    id: str
    person: str
    details: dict[str, str]


class Entry(NamedTuple):
    pseudonym: str  # of a SUBJECT, or of an ARTEFACT that is made from one
    person: str
    particulars: Particulars


def pseudonym(prefix: str) -> str:
    """Random, so that nothing leads from it to a name."""
    return f"{prefix}-{secrets.token_hex(8)}"


def encrypt(key: bytes, plain: bytes, label: str) -> bytes:
    """Bound to its label, so that two rows cannot be swapped."""
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, label.encode())


def decrypt(key: bytes, sealed: bytes, label: str) -> bytes:
    try:
        return AESGCM(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], label.encode())
    except (InvalidTag, TypeError, ValueError) as error:
        raise CannotWork(
            f"the vault's entry for {label} is damaged; restore the store from a backup"
        ) from error


def keys(connection: Connection, evaluation: int) -> dict[str, bytes]:
    """By person."""
    query = select(person_keys.c.person, person_keys.c.secret).filter_by(evaluation=evaluation)
    return {row.person: row.secret for row in connection.execute(query)}


def new_key(evaluation: int, owner: str) -> tuple[bytes, Change]:
    """Returns a key for something other than a person, and the change that stores it."""
    key = AESGCM.generate_key(256)
    return key, (insert(person_keys), [{"evaluation": evaluation, "person": owner, "secret": key}])


def sealing(evaluation: int, known: Mapping[str, bytes], entries: Sequence[Entry]) -> list[Change]:
    """Adds or replaces entries. Whoever is not among the `known` people gets a key."""
    new = {entry.person: AESGCM.generate_key(256) for entry in entries if entry.person not in known}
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
    added = [{"evaluation": evaluation, "person": p, "secret": key} for p, key in new.items()]
    changes: list[Change] = [
        (deleting(vault, "evaluation", "subject"), rows if known else []),
        (insert(vault), rows),
        (insert(person_keys), added),
    ]
    return [change for change in changes if change[1]]


def unseal(
    connection: Connection, evaluation: int, keys: Mapping[str, bytes]
) -> dict[str, Particulars]:
    """By pseudonym. Whoever has no key is left out."""
    query = select(vault.c.subject, vault.c.person, vault.c.sealed).filter_by(evaluation=evaluation)
    return {
        subject: json.decode(decrypt(keys[person], sealed, subject), type=Particulars)
        for subject, person, sealed in connection.execute(query)
        if person in keys
    }
