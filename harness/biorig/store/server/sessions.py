"""Browsers' sessions, and the links that begin one. Each stands for a token, and ends with it."""

import secrets
from time import time

from sqlalchemy import ColumnElement, delete, insert, select

from biorig.store.db.tables import sessions, tokens
from biorig.store.server.tokens import digest
from biorig.store.store import Store

SESSION_S = 12 * 3600  # a long day at the bench
LINK_S = 24 * 3600
SKEW_S = 300


def begin(store: Store, token_digest: bytes, *, is_link: bool = False) -> str:
    """Starts a session, or a link, for a token. Returns its secret, which is not stored."""
    secret, expires = secrets.token_urlsafe(32), time() + (LINK_S if is_link else SESSION_S)
    row = {"digest": digest(secret), "token": token_digest, "is_link": is_link, "expires": expires}
    with store.transaction() as connection:
        connection.execute(delete(sessions).where(sessions.c.expires < time()))
        connection.execute(insert(sessions), row)
    return secret


def link(store: Store, name: str) -> str | None:
    """Returns a sign-in link's secret for that name's newest token, if one is in force."""
    query = select(tokens.c.digest).filter_by(name=name, revoked=None)
    rows = store.rows(query.order_by(tokens.c.created.desc()))
    return begin(store, rows[0].digest, is_link=True) if rows else None


def follow(store: Store, link_secret: str) -> str | None:
    """Turns a link into a session. Of two who try, one gets it."""
    using = delete(sessions).where(_is_good(link_secret, is_link=True))
    with store.transaction() as connection:
        token_digest = connection.scalar(using.returning(sessions.c.token))
    return begin(store, token_digest) if token_digest else None


def find(store: Store, secret: str) -> tuple[str, str] | None:
    """Returns the name and role of a session's token, if both are in force."""
    query = select(tokens.c.name, tokens.c.role).where(
        _is_good(secret, is_link=False),
        tokens.c.digest == sessions.c.token,
        tokens.c.revoked.is_(None),
    )
    return next(((name, role) for name, role in store.rows(query)), None)


def end(store: Store, secret: str) -> None:
    with store.transaction() as connection:
        connection.execute(delete(sessions).filter_by(digest=digest(secret)))


def _is_good(secret: str, is_link: bool) -> ColumnElement[bool]:
    columns = sessions.c
    return (
        (columns.digest == digest(secret))
        & (columns.is_link == is_link)
        & (columns.expires > time())
        # One that was begun while the clock was ahead would last until that time.
        & (columns.expires < time() + (LINK_S if is_link else SESSION_S) + SKEW_S)
    )
