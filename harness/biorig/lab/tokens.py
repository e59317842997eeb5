"""The bearer tokens by which people and programs sign in to a server."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from biorig.errors import BadInput, NotFound
from biorig.lab.core.reasons import named
from biorig.method.profile.fields import suggestion
from biorig.store import tokens
from biorig.store.store import Store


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


class Tokens:
    """A store's tokens. It keeps only their digests."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def create(self, name: str, role: str) -> str:
        """Makes a token for that name. Returns its secret, which cannot be shown again."""
        if role.lower() not in list(Access):
            raise BadInput(f"there is no role {role!r}; {suggestion(role, Access)}", field="role")
        return tokens.create(self._store, named("name", name), role.lower())

    def all(self) -> list[TokenInfo]:
        """Returns who has a token, or had one that was revoked."""
        found = tokens.listed(self._store)
        return [TokenInfo(t.name, Access(t.role), t.created, t.revoked) for t in found]

    def revoke(self, name: str) -> int:
        """Revokes all of that name's tokens, and signs their browsers out. Returns how many."""
        if not (count := tokens.revoke(self._store, named("name", name))):
            raise NotFound(f"no token of {name!r} is in force; `biorig token list` shows them")
        return count

    def link(self, name: str) -> str:
        """Returns a path on the server that signs one browser in with that name's token."""
        if code := tokens.make_link(self._store, named("name", name)):
            return f"/sign-in/{code}"
        raise NotFound(f"no token of {name!r} is in force; make one with `biorig token create`")
