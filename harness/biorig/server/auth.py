"""Who is calling, how they signed in, and what each role may do."""

from dataclasses import dataclass, field
from enum import Enum

from biorig.errors import Forbidden
from biorig.lab.core.reasons import Why
from biorig.lab.tokens import Tokens
from biorig.method.events import Actor
from biorig.method.vocabulary import Staff
from biorig.store import tokens
from biorig.store.store import Store
from biorig.store.tokens import Access, TokenInfo

FIRST_ADMIN = "admin"


class Right(Enum):
    """A right, as the roles that have it. An OPERATOR may not read, which would un-blind them."""

    SIGN_IN = tuple(Access)
    READ = (Access.VIEWER, Access.TESTER, Access.EVALUATOR, Access.ADMIN)
    TEST = (Access.TESTER, Access.EVALUATOR, Access.ADMIN)
    REVIEW = (Access.OPERATOR, Access.EVALUATOR, Access.ADMIN)
    EVALUATE = (Access.EVALUATOR, Access.ADMIN)
    ADMINISTER = (Access.ADMIN,)


class _CheckedWhy(Why):
    checked = True


@dataclass(frozen=True)
class Caller:
    """Whoever has signed in to make a request."""

    name: str
    role: Access
    secret: str = field(repr=False)  # the token or session that they gave
    token: TokenInfo | None = field(default=None, repr=False, compare=False)

    def may(self, right: Right) -> bool:
        return self.role in right.value

    def require(self, right: Right) -> None:
        if not self.may(right):
            roles = " or ".join(right.value)
            raise Forbidden(f"this needs the role {roles}, and your token has the role {self.role}")

    @property
    def sees_crew(self) -> bool:
        """Whether they get crew ids, which may be names. Others get pseudonyms."""
        return self.may(Right.TEST)

    @property
    def may_lack_token(self) -> bool:
        """Whether they are an admin who did not type their token, and so may have no way back."""
        return self.may(Right.ADMINISTER) and self.secret.startswith(tokens.UNTYPED)

    @property
    def actor(self) -> Actor:
        """Who they are in a journal. An admin acts there as an evaluator."""
        role = Staff.EVALUATOR if self.may(Right.EVALUATE) else Staff(self.role)
        return Actor(self.name, role, checked=True)

    def why(
        self, reason: str | None = None, cause: str | None = None, seen: int | None = None
    ) -> Why:
        return _CheckedWhy(reason, self.name, self.actor.role, cause, seen)


def by_token(store: Store, secret: str) -> Caller | None:
    return _caller(tokens.find(store, secret), secret)


def by_session(store: Store, secret: str) -> Caller | None:
    return _caller(tokens.find_session(store, secret), secret)


def _caller(token: TokenInfo | None, secret: str) -> Caller | None:
    return Caller(token.name, token.role, secret, token) if token else None


def sign_in(store: Store, token: str) -> Caller | None:
    """Begins a browser's session with a token, so that the browser never keeps the token."""
    if not tokens.find(store, token):
        return None
    return by_session(store, tokens.begin_session(store, tokens.digest(token)))


def follow(store: Store, code: str) -> Caller | None:
    """Begins a browser's session from a link, which works once."""
    secret = tokens.follow_link(store, code)
    return by_session(store, secret) if secret else None


def token_of_link(store: Store, code: str) -> TokenInfo | None:
    """Returns the token that a link would sign in with, and leaves the link unused."""
    return tokens.find_session(store, code, is_link=True)


def carry_on(store: Store, token_id: str) -> Caller | None:
    """Begins a browser's session with the token that succeeds the one it had."""
    return by_session(store, tokens.begin_session(store, bytes.fromhex(token_id), is_typed=False))


def end(store: Store, caller: Caller) -> None:
    tokens.end_session(store, caller.secret)


def first_link(store: Store, always: bool = False) -> str | None:
    """Returns a link that signs an admin in, where nobody could sign in or administer otherwise."""
    held = Tokens(store)
    in_force = [token for token in held.all() if not token.revoked]
    admins = [token for token in in_force if token.role is Access.ADMIN]
    is_unclaimed = admins and not any(token.has_secret for token in admins)
    if in_force and not (always or is_unclaimed):
        return None
    if not any(token.name == FIRST_ADMIN for token in admins):
        tokens.create_without_secret(store, FIRST_ADMIN, Access.ADMIN)
    return held.link(FIRST_ADMIN)
