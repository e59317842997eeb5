"""Templates and pictures in the vault, each sealed under its person's key."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select

from harness.store import vault
from harness.store.tables import samples

TEMPLATE = "template"  # kept for as long as its reference is; the other kinds are events' own


class Sealed(NamedTuple):
    kind: str
    name: str  # a template's reference, or the seq of a picture's ATTEMPT
    person: str
    sealed: bytes

    @classmethod
    def of(cls, kind: str, name: str, person: str, key: bytes, data: bytes) -> "Sealed":
        return cls(kind, name, person, vault.encrypt(key, data, f"{kind} {name}"))

    def opened(self, keys: Mapping[str, bytes]) -> bytes:
        return vault.decrypt(keys[self.person], self.sealed, f"{self.kind} {self.name}")


def read(connection: Connection, evaluation: int, **having: str) -> Iterator[Sealed]:
    query = select(samples.c.kind, samples.c.name, samples.c.person, samples.c.sealed)
    query = query.filter_by(evaluation=evaluation, **having).execution_options(yield_per=16)
    return (Sealed(*row) for row in connection.execute(query))
