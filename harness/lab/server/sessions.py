"""Signing in: by a token, by a browser's session, or by a link that works once."""

from harness.lab import DEFAULT_STORE
from harness.lab.reasons import named
from harness.lab.server.access import Access, Caller, create_token, list_tokens
from harness.lab.server.refusals import NotFound
from harness.store import sessions, tokens
from harness.store.sessions import SESSION_S
from harness.store.store import Store, StoreLike

__all__ = ["SESSION_S", "by_session", "by_token", "end", "first_link", "follow", "link", "sign_in"]

FIRST_ADMIN = "admin"


def by_token(store: Store, secret: str) -> Caller | None:
    token = tokens.find(store, secret)
    return Caller(token.name, Access(token.role), secret) if token else None


def by_session(store: Store, secret: str) -> Caller | None:
    found = sessions.find(store, secret)
    return Caller(found[0], Access(found[1]), secret) if found else None


def sign_in(store: Store, token: str) -> Caller | None:
    """The caller's secret is the new session's, so that a browser never keeps the token."""
    if not tokens.find(store, token):
        return None
    return by_session(store, sessions.begin(store, tokens.digest(token)))


def follow(store: Store, code: str) -> Caller | None:
    secret = sessions.follow(store, code)
    return by_session(store, secret) if secret else None


def end(store: Store, caller: Caller) -> None:
    sessions.end(store, caller.secret)


def link(name: str, store: StoreLike = DEFAULT_STORE) -> str:
    """The path, on the server, that signs one browser in with that name's token."""
    with Store(store) as opened:
        if code := sessions.link(opened, named("name", name)):
            return f"/sign-in/{code}"
    raise NotFound(f"no token of {name!r} is in force; make one with `biorig token create`")


def first_link(store: Store, always: bool = False) -> str | None:
    """An admin's, where nobody could sign in otherwise."""
    in_force = [token for token in list_tokens(store) if not token.revoked]
    if in_force and not always:
        return None
    if not any(token.name == FIRST_ADMIN for token in in_force):
        create_token(FIRST_ADMIN, Access.ADMIN, store)
    return link(FIRST_ADMIN, store)
