"""Who the pseudonyms are. Each person has a key, and is erased when that is deleted."""

import secrets
from collections.abc import Mapping, Sequence

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from msgspec import Struct, json
from sqlalchemy import Connection, insert, select

from harness.errors import CannotWork
from harness.method.events import Member
from harness.store.tables import person_keys, vault

_NONCE_BYTES = 12


class Particulars(Struct, frozen=True):
    """What the crew table says about one SUBJECT."""

    id: str
    person: str
    details: dict[str, str]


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


def seal(
    connection: Connection, evaluation: int, crew: Sequence[Member], who: Mapping[str, Particulars]
) -> None:
    keys = {member.person: AESGCM.generate_key(256) for member in crew}
    rows = []
    for member in crew:
        sealed = encrypt(keys[member.person], json.encode(who[member.subject]), member.subject)
        rows.append({"subject": member.subject, "person": member.person, "sealed": sealed})
    connection.execute(insert(vault).values(evaluation=evaluation), rows)
    connection.execute(
        insert(person_keys).values(evaluation=evaluation),
        [{"person": person, "secret": key} for person, key in keys.items()],
    )


def unseal(connection: Connection, evaluation: int) -> dict[str, Particulars]:
    """By pseudonym. Whoever has no key is left out."""
    same_person = (person_keys.c.evaluation == vault.c.evaluation) & (
        person_keys.c.person == vault.c.person
    )
    query = select(vault.c.subject, vault.c.sealed, person_keys.c.secret).join(
        person_keys, same_person
    )
    rows = connection.execute(query.where(vault.c.evaluation == evaluation))
    return {
        subject: json.decode(decrypt(key, sealed, subject), type=Particulars)
        for subject, sealed, key in rows
    }
