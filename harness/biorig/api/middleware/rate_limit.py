"""Limits on how often the server may be called. They are kept in memory, so a refusal is quick."""

from collections import OrderedDict
from dataclasses import dataclass
from hashlib import sha256
from time import monotonic
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

MAX_KEPT = 10_000  # names, addresses or secrets; the one that was seen longest ago makes room


@dataclass(frozen=True)
class Limit:
    what: str
    per_s: float
    burst: int


CALLS = Limit("calls in one name", 1_000, 10_000)
ANONYMOUS = Limit("calls with no token from one address", 100, 1_000)
SIGN_INS = Limit("sign-ins and unknown tokens from one address", 10, 300)


class Throttle:
    """Whoever has been let in is counted by name, so a neighbour's failures never lock them out."""

    def __init__(self) -> None:
        self._names: OrderedDict[bytes, str] = OrderedDict()  # by their secret's digest
        self._full_at: OrderedDict[tuple[Limit, str], float] = OrderedDict()

    def exceeded(self, address: str, secret: str | None, is_signing_in: bool) -> Limit | None:
        """Counts a request, unless it is one too many."""
        name = self._names.get(_digest(secret)) if secret and not is_signing_in else None
        limit = CALLS if name else SIGN_INS if secret or is_signing_in else ANONYMOUS
        key, now = (limit, name or address), monotonic()
        full_at = max(self._full_at.get(key, now), now) + 1 / limit.per_s
        if (full_at - now) * limit.per_s > limit.burst + 0.5:
            return limit
        _keep(self._full_at, key, full_at)
        return None

    def learn(self, secret: str, name: str | None) -> None:
        """Whose it is, or None if it is not in force."""
        if name:
            _keep(self._names, _digest(secret), name)
        else:
            self._names.pop(_digest(secret), None)


def _digest(secret: str) -> bytes:
    return sha256(secret.encode(errors="replace")).digest()


def _keep(kept: OrderedDict[K, V], key: K, value: V) -> None:
    kept[key] = value
    kept.move_to_end(key)
    if len(kept) > MAX_KEPT:
        kept.popitem(last=False)
