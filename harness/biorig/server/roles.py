"""Revoking tokens and changing their roles, so that the server is never left without an admin."""

from collections.abc import Sequence

from biorig.errors import NotAllowed, NotFound, Outdated
from biorig.lab.core.reasons import named
from biorig.server.auth import Caller
from biorig.store import tokens
from biorig.store.store import Store
from biorig.store.tokens import Access, TokenInfo


def leaves_no_admin(in_force: Sequence[TokenInfo], *ending: TokenInfo) -> bool:
    """Whether no admin could sign in without those. A token with no secret is no way in."""
    admins = [token for token in in_force if token.role is Access.ADMIN]
    is_one_left = any(token.has_secret and token not in ending for token in admins)
    return not is_one_left and any(token in admins for token in ending)


def successors(in_force: Sequence[TokenInfo], caller: Caller) -> list[TokenInfo]:
    """Returns the caller's other tokens of the same role, with which their browser can go on."""
    alike = (token for token in in_force if (token.name, token.role) == (caller.name, caller.role))
    return [token for token in alike if token.has_secret and token != caller.token]


def change(store: Store, id_: str, role: Access, seen: Access | None = None) -> None:
    """Gives one token another role."""

    def choose(in_force: list[TokenInfo]) -> list[TokenInfo]:
        token = _as_seen(in_force, id_, seen)
        if token.role is role:
            raise NotAllowed(f"it is {role} already; choose another", field="role")
        return _unless_last_admin(in_force, token)

    tokens.change(store, choose, role)


def revoke(
    store: Store, caller: Caller, id_: str, seen: Access | None = None, successor: str | None = None
) -> None:
    """Revokes one token, unless the `successor` that the caller counts on is not theirs to use."""

    def choose(in_force: list[TokenInfo]) -> list[TokenInfo]:
        token = _as_seen(in_force, id_, seen)
        if successor and successor not in {each.id for each in successors(in_force, caller)}:
            raise Outdated("a colleague has revoked or changed your other token")
        return _unless_last_admin(in_force, token)

    tokens.change(store, choose, None)


def revoke_all(store: Store, name: str) -> None:
    """Revokes all of a holder's tokens."""

    def choose(in_force: list[TokenInfo]) -> list[TokenInfo]:
        holder = named("name", name)
        if not (theirs := [token for token in in_force if token.name == holder]):
            raise NotFound(f"no token of {name!r} is in force")
        return _unless_last_admin(in_force, *theirs)

    tokens.change(store, choose, None)


def _as_seen(in_force: list[TokenInfo], id_: str, seen: Access | None) -> TokenInfo:
    token = next((token for token in in_force if token.id == id_), None)
    if not token:
        raise (
            Outdated("that token is revoked already")
            if seen
            else NotFound("no token in force has that id")
        )
    if seen and token.role is not seen:
        raise Outdated(f"a colleague has changed the role of {token.name!r} to {token.role}")
    return token


def _unless_last_admin(in_force: list[TokenInfo], *ending: TokenInfo) -> list[TokenInfo]:
    if leaves_no_admin(in_force, *ending):
        raise NotAllowed("that would leave no admin; make another admin token first")
    return list(ending)
