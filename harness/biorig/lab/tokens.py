"""The bearer tokens by which people and programs sign in to a server."""

from biorig.errors import CommandHint, NotFound
from biorig.lab.core.reasons import member_of, named
from biorig.store import tokens
from biorig.store.store import Store
from biorig.store.tokens import Access, TokenInfo


class Tokens:
    """A store's tokens. It keeps only their digests."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def create(self, name: str, role: str) -> str:
        """Makes a token for that name. Returns its secret, which cannot be shown again."""
        access = member_of(Access, "role", role)
        return tokens.create(self._store, named("name", name), access)

    def all(self) -> list[TokenInfo]:
        """Returns who has a token, or had one that was revoked."""
        return tokens.listed(self._store)

    def revoke(self, name: str) -> int:
        """Revokes all of that name's tokens, and signs their browsers out. Returns how many."""
        if not (count := tokens.revoke(self._store, named("name", name))):
            raise _none_in_force(name, "`biorig token list` shows them")
        return count

    def link(self, name: str) -> str:
        """Returns a path on the server that signs one browser in with that name's token."""
        if code := tokens.make_link(self._store, named("name", name)):
            return f"/sign-in/{code}"
        raise _none_in_force(name, "make one with `biorig token create`")


def _none_in_force(name: str, cure: str) -> NotFound:
    return NotFound(f"no token of {name!r} is in force", CommandHint(f"; {cure}"))
