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


def seal(
    connection: Connection, evaluation: int, crew: Sequence[Member], who: Mapping[str, Particulars]
) -> None:
    keys = {member.person: AESGCM.generate_key(256) for member in crew}
    rows = []
    for member in crew:
        nonce, plain = secrets.token_bytes(_NONCE_BYTES), json.encode(who[member.subject])
        # Bound to its pseudonym, so that two rows cannot be swapped.
        sealed = nonce + AESGCM(keys[member.person]).encrypt(nonce, plain, member.subject.encode())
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
    found = {}
    for subject, sealed, key in connection.execute(query.where(vault.c.evaluation == evaluation)):
        nonce, secret = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
        try:
            plain = AESGCM(key).decrypt(nonce, secret, subject.encode())
        except (InvalidTag, TypeError, ValueError) as error:
            raise CannotWork(
                f"the vault's entry for {subject} is damaged; restore the store from a copy"
            ) from error
        found[subject] = json.decode(plain, type=Particulars)
    return found
