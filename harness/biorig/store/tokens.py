"""Bearer tokens, and the browser sessions and sign-in links that stand for one and end with it.

The store has only their digests, so a copy of it signs nobody in.
"""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from hashlib import sha256
from time import time

from sqlalchemy import ColumnElement, delete, insert, select, update

from biorig.store.db.tables import sessions, tokens
from biorig.store.store import Store

SESSION_S = 12 * 3600  # a long day at the bench
LINK_S = 24 * 3600
SKEW_S = 300


class Access(StrEnum):
    """A token's role."""

    VIEWER = "viewer"
    TESTER = "tester"
    OPERATOR = "operator"
    EVALUATOR = "evaluator"
    ADMIN = "admin"


@dataclass(frozen=True)
class TokenInfo:
    name: str
    role: Access
    created: datetime
    revoked: datetime | None


def create(store: Store, name: str, role: Access) -> str:
    """Makes a token and returns its secret. A name may have several, to replace one in turn."""
    secret = f"biorig_{secrets.token_urlsafe(32)}"
    row = {"digest": digest(secret), "name": name, "role": role, "created": time()}
    store.make()
    store.apply((insert(tokens), [row]))
    return secret


def find(store: Store, secret: str) -> TokenInfo | None:
    """Returns the token with this secret, unless it is unknown or revoked."""
    return _in_force(store, tokens.c.digest == digest(secret))


def _in_force(store: Store, *conditions: ColumnElement[bool]) -> TokenInfo | None:
    return next(iter(listed(store, *conditions, tokens.c.revoked.is_(None))), None)


def listed(store: Store, *conditions: ColumnElement[bool]) -> list[TokenInfo]:
    query = select(tokens).where(*conditions).order_by(tokens.c.created)
    return [
        TokenInfo(t.name, Access(t.role), _date(t.created), _date(t.revoked) if t.revoked else None)
        for t in store.rows(query)
    ]


def revoke(store: Store, name: str) -> int:
    """Revokes all of a name's tokens. Returns how many were still valid."""
    revoking = update(tokens).filter_by(name=name, revoked=None).values(revoked=time())
    return store.execute(revoking) if store.exists() else 0


def digest(secret: str) -> bytes:
    """Returns a secret's hash. It has 256 random bits, so a slow hash would add nothing."""
    return sha256(secret.encode(errors="replace")).digest()


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def begin_session(store: Store, token_digest: bytes, *, is_link: bool = False) -> str:
    """Starts a session, or a link, for a token. Returns its secret, which is not stored."""
    secret, expires = secrets.token_urlsafe(32), time() + (LINK_S if is_link else SESSION_S)
    row = {"digest": digest(secret), "token": token_digest, "is_link": is_link, "expires": expires}
    with store.transaction() as connection:
        connection.execute(delete(sessions).where(sessions.c.expires < time()))
        connection.execute(insert(sessions), row)
    return secret


def make_link(store: Store, name: str) -> str | None:
    """Returns a sign-in link's secret for that name's newest token, if one is valid."""
    query = select(tokens.c.digest).filter_by(name=name, revoked=None)
    newest = store.value(query.order_by(tokens.c.created.desc()))
    return begin_session(store, newest, is_link=True) if newest else None


def follow_link(store: Store, link_secret: str) -> str | None:
    """Turns a link into a session. Of two who try, one gets it."""
    using = delete(sessions).where(_is_good(link_secret, is_link=True))
    with store.transaction() as connection:
        token_digest = connection.scalar(using.returning(sessions.c.token))
    return begin_session(store, token_digest) if token_digest else None


def find_session(store: Store, secret: str) -> TokenInfo | None:
    """Returns a session's token, if both are valid."""
    return _in_force(store, _is_good(secret, is_link=False), tokens.c.digest == sessions.c.token)


def end_session(store: Store, secret: str) -> None:
    store.execute(delete(sessions).filter_by(digest=digest(secret)))


def _is_good(secret: str, is_link: bool) -> ColumnElement[bool]:
    columns = sessions.c
    return (
        (columns.digest == digest(secret))
        & (columns.is_link == is_link)
        & (columns.expires > time())
        # One that was begun while the clock was ahead would last until that time.
        & (columns.expires < time() + (LINK_S if is_link else SESSION_S) + SKEW_S)
    )
