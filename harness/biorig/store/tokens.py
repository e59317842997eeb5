"""Bearer tokens, and the browser sessions and sign-in links that stand for one and end with it.

The store has only their digests, so a copy of it signs nobody in.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from hashlib import sha256
from time import time
from typing import Any

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from biorig.store.db.tables import sessions, tokens
from biorig.store.store import Store

SESSION_S = 12 * 3600  # a long day at the bench
LINK_S = 24 * 3600
SKEW_S = 300
UNTYPED = "untyped."  # begins the secret of a session for which nobody typed the token

_NO_SECRET_BYTES = 16  # a digest of this length is no secret's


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
    id: str  # its digest
    has_secret: bool  # or else only a link can sign in with it


def create(store: Store, name: str, role: Access) -> str:
    """Makes a token and returns its secret. A name may have several, to replace one in turn.

    It takes the place of that name's token without a secret, with the sessions of that.
    """
    secret = f"biorig_{secrets.token_urlsafe(32)}"
    without_secret = func.length(tokens.c.digest) == _NO_SECRET_BYTES
    replaced = select(tokens.c.digest).filter_by(name=name, role=role, revoked=None)
    replaced = replaced.where(without_secret)
    store.make()
    with store.transaction() as connection:
        connection.execute(insert(tokens), _row(name, role, digest(secret)))
        moving = update(sessions).where(sessions.c.token.in_(replaced))
        connection.execute(moving.values(token=digest(secret)))
        connection.execute(delete(tokens).where(tokens.c.digest.in_(replaced)))
    return secret


def create_without_secret(store: Store, name: str, role: Access) -> None:
    """Makes a token for links alone, where there is nobody yet to whom to show a secret."""
    store.make()
    store.apply((insert(tokens), [_row(name, role)]))


def _row(name: str, role: Access, of_secret: bytes | None = None) -> dict[str, Any]:
    key = of_secret or secrets.token_bytes(_NO_SECRET_BYTES)
    return {"digest": key, "name": name, "role": role, "created": time()}


def find(store: Store, secret: str) -> TokenInfo | None:
    """Returns the token with this secret, unless it is unknown or revoked."""
    return _in_force(store, tokens.c.digest == digest(secret))


def _in_force(store: Store, *conditions: ColumnElement[bool]) -> TokenInfo | None:
    return next(iter(listed(store, *conditions, tokens.c.revoked.is_(None))), None)


def listed(store: Store, *conditions: ColumnElement[bool]) -> list[TokenInfo]:
    query = select(tokens).where(*conditions).order_by(tokens.c.created)
    return [*map(_info, store.rows(query))]


def _info(row: Any) -> TokenInfo:
    dates = _date(row.created), _date(row.revoked) if row.revoked else None
    has_secret = len(row.digest) != _NO_SECRET_BYTES
    return TokenInfo(row.name, Access(row.role), *dates, row.digest.hex(), has_secret)


def change(
    store: Store, choose: Callable[[list[TokenInfo]], list[TokenInfo]], role: Access | None
) -> None:
    """Gives a role to the tokens that `choose` picks of those in force, or with None revokes them.

    Changes are made one at a time, so what `choose` sees still holds when it returns.
    """
    with store.transaction() as connection:
        store.database.begin_alone(connection)
        in_force = connection.execute(select(tokens).filter_by(revoked=None))
        for token in choose([*map(_info, in_force)]):
            changing = update(tokens).filter_by(digest=bytes.fromhex(token.id))
            if role:  # the earlier one stays in the list, since it tells what its holder has seen
                ended = {"created": token.created.timestamp(), "revoked": time()}
                connection.execute(insert(tokens), _row(token.name, token.role) | ended)
                connection.execute(changing.values(role=role, created=time()))
            else:
                connection.execute(changing.values(revoked=time()))


def revoke(store: Store, name: str) -> int:
    """Revokes all of a name's tokens. Returns how many were still valid."""
    revoking = update(tokens).filter_by(name=name, revoked=None).values(revoked=time())
    return store.execute(revoking) if store.exists() else 0


def digest(secret: str) -> bytes:
    """Returns a secret's hash. It has 256 random bits, so a slow hash would add nothing."""
    return sha256(secret.encode(errors="replace")).digest()


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def begin_session(
    store: Store, token_digest: bytes, *, is_link: bool = False, is_typed: bool = True
) -> str:
    """Starts a session, or a link, for a token. Returns its secret, which is not stored."""
    secret = ("" if is_typed else UNTYPED) + secrets.token_urlsafe(32)
    expires = time() + (LINK_S if is_link else SESSION_S)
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
    return begin_session(store, token_digest, is_typed=False) if token_digest else None


def find_session(store: Store, secret: str, *, is_link: bool = False) -> TokenInfo | None:
    """Returns the token of a session, or of a link, if both are valid."""
    return _in_force(store, _is_good(secret, is_link), tokens.c.digest == sessions.c.token)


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
