"""Who is calling, and what each role may do."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, StrEnum

from harness.errors import BadInput
from harness.lab import DEFAULT_STORE
from harness.lab.reasons import Why, named
from harness.lab.server.refusals import Forbidden, NotFound
from harness.method.events import Actor
from harness.method.schema import suggestion
from harness.method.words import Staff
from harness.store import tokens
from harness.store.store import Store, StoreLike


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
