"""Which OPERATOR has which case. It is in memory: a restart frees all, and loses no ruling."""

from threading import Lock
from time import monotonic
from typing import NamedTuple

LEASE_S = 300


class _Lease(NamedTuple):
    ticket: str
    until: float


class Leases:
    """A holder has one case of an evaluation at a time. Any thread may use it."""

    def __init__(self) -> None:
        self._leases: dict[tuple[str, bytes], _Lease] = {}  # by evaluation and holder
        self._lock = Lock()

    def take(self, evaluation: str, holder: bytes, ticket: str) -> bool:
        """Gives a case to the holder, in place of any other, unless somebody else has it."""
        with self._lock:
            now, key = monotonic(), (evaluation, holder)
            self._leases = {k: lease for k, lease in self._leases.items() if lease.until > now}
            others = (v.ticket for k, v in self._leases.items() if k[0] == evaluation and k != key)
            if is_free := ticket not in others:
                self._leases[key] = _Lease(ticket, now + LEASE_S)
            return is_free

    def release(self, evaluation: str, holder: bytes) -> str | None:
        """Frees the holder's case, and returns its ticket."""
        with self._lock:
            lease = self._leases.pop((evaluation, holder), None)
            return lease.ticket if lease else None
