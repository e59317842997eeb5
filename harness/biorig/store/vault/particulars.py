"""Who the pseudonyms are: the crew table's rows, each sealed under its person's key."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from msgspec import Struct, json
from sqlalchemy import Connection, insert, select

from biorig.store.db.cipher import decrypt, encrypt, generate_key
from biorig.store.db.store_key import StoreKey
from biorig.store.db.tables import deleting, vault
from biorig.store.db.writer import Statement
from biorig.store.vault.keys import adding_keys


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


def people_of_entries(connection: Connection, evaluation: int) -> dict[str, str]:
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
