"""Signing in: by a token, by a browser's session, or by a link that works once."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, StrEnum

from biorig.errors import BadInput, Forbidden, NotFound
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.reasons import Why, named
from biorig.method.events import Actor
from biorig.method.profile.fields import suggestion
from biorig.method.vocabulary import Staff
from biorig.store.server import sessions, tokens
from biorig.store.server.sessions import SESSION_S
from biorig.store.store import Store, StoreLike


class Access(StrEnum):
    """A token's role."""

    VIEWER = "viewer"
    TESTER = "tester"
    OPERATOR = "operator"
    EVALUATOR = "evaluator"
    ADMIN = "admin"


class Right(Enum):
    """The roles that have it. An OPERATOR may not read: results would un-blind the queue."""

    SIGN_IN = tuple(Access)
    READ = (Access.VIEWER, Access.TESTER, Access.EVALUATOR, Access.ADMIN)
    TEST = (Access.TESTER, Access.EVALUATOR, Access.ADMIN)
    REVIEW = (Access.OPERATOR, Access.EVALUATOR, Access.ADMIN)
    EVALUATE = (Access.EVALUATOR, Access.ADMIN)
    ADMINISTER = (Access.ADMIN,)


@dataclass(frozen=True)
class Caller:
    name: str
    role: Access
    secret: str = field(repr=False)  # the token or session that they gave

    def may(self, right: Right) -> bool:
        return self.role in right.value

    def require(self, right: Right) -> None:
        if not self.may(right):
            roles = " or ".join(right.value)
            raise Forbidden(f"this takes the role {roles}, and your token's is {self.role}")

    @property
    def sees_crew(self) -> bool:
        """Crew ids may be names. Whoever does not meet the crew gets pseudonyms."""
        return self.may(Right.TEST)

    @property
    def actor(self) -> Actor:
        """An admin acts in an evaluation as an evaluator."""
        role = Staff.EVALUATOR if self.may(Right.EVALUATE) else Staff(self.role)
        return Actor(self.name, role, checked=True)

    def why(self, reason: str | None, cause: str | None = None) -> Why:
        return Why(reason, self.name, self.actor.role, cause, checked=True)


@dataclass(frozen=True)
class TokenInfo:
    name: str
    role: Access
    created: datetime
    revoked: datetime | None


def create_token(name: str, role: str, store: StoreLike = DEFAULT_STORE) -> str:
    """Gives the secret, this once."""
    if role.lower() not in list(Access):
        raise BadInput(f"--role: there is no role {role!r}; {suggestion(role, Access)}")
    with Store(store) as opened:
        return tokens.create(opened, named("name", name), role.lower())


def list_tokens(store: StoreLike = DEFAULT_STORE) -> list[TokenInfo]:
    with Store(store) as opened:
        found = tokens.listed(opened)
    return [TokenInfo(each.name, Access(each.role), each.created, each.revoked) for each in found]


def revoke_tokens(name: str, store: StoreLike = DEFAULT_STORE) -> int:
    """All of that name's, with the browsers that they signed in. Gives how many there were."""
    with Store(store) as opened:
        if not (count := tokens.revoke(opened, named("name", name))):
            raise NotFound(f"no token of {name!r} is in force; `biorig token list` shows them")
        return count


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
