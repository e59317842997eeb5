"""Bearer tokens. The store has only their digests, so a copy of it signs nobody in."""

import secrets
from datetime import UTC, datetime
from hashlib import sha256
from time import time
from typing import NamedTuple

from sqlalchemy import ColumnElement, insert, select, update

from biorig.store.db.tables import tokens
from biorig.store.store import Store


class Token(NamedTuple):
    name: str
    role: str
    created: datetime
    revoked: datetime | None


def create(store: Store, name: str, role: str) -> str:
    """Makes a token and returns its secret. A name may have several, to replace one in turn."""
    secret = f"biorig_{secrets.token_urlsafe(32)}"
    row = {"digest": digest(secret), "name": name, "role": role, "created": time()}
    store.make()
    store.apply((insert(tokens), [row]))
    return secret


def find(store: Store, secret: str) -> Token | None:
    """Returns the token with this secret, unless it is unknown or revoked."""
    found = _where(store, tokens.c.digest == digest(secret), tokens.c.revoked.is_(None))
    return found[0] if found else None


def listed(store: Store) -> list[Token]:
    return _where(store)


def revoke(store: Store, name: str) -> int:
    """Revokes all of a name's tokens. Returns how many were still in force."""
    if not store.exists():
        return 0
    with store.transaction() as connection:
        revoking = update(tokens).filter_by(name=name, revoked=None).values(revoked=time())
        return connection.execute(revoking).rowcount


def digest(secret: str) -> bytes:
    """Returns a secret's hash. It has 256 random bits, so a slow hash would add nothing."""
    return sha256(secret.encode(errors="replace")).digest()


def _where(store: Store, *conditions: ColumnElement[bool]) -> list[Token]:
    query = select(tokens).where(*conditions).order_by(tokens.c.created)
    return [
        Token(row.name, row.role, _date(row.created), _date(row.revoked) if row.revoked else None)
        for row in store.rows(query)
    ]


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
