"""Templates and pictures in the vault, each sealed under its person's key."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, insert, select

from biorig.store.db.cipher import decrypt, encrypt
from biorig.store.db.tables import deleting, samples
from biorig.store.db.writer import Statement

TEMPLATE = "template"  # kept for as long as its reference is
PICTURES = ("sample", "witness")  # each has a `kept` event
FILE = "file"  # where some of a person's data was exported to


class Sealed(NamedTuple):
    """An encrypted sample, as it is stored."""

    kind: str
    name: str  # a template's reference, or the seq of a picture's ATTEMPT
    person: str
    sealed: bytes

    @classmethod
    def of(cls, kind: str, name: str, person: str, key: bytes, data: bytes) -> "Sealed":
        return cls(kind, name, person, encrypt(key, data, f"{kind} {name}"))

    def opened(self, keys: Mapping[str, bytes]) -> bytes:
        return decrypt(keys[self.person], self.sealed, f"{self.kind} {self.name}")


def adding(evaluation: int, sealed: Sealed) -> Statement:
    """Returns the statement that stores a sample."""
    return insert(samples), [{"evaluation": evaluation, **sealed._asdict()}]


def discarding(evaluation: int, kind: str, name: str) -> Statement:
    """Returns the statement that deletes a sample."""
    row = {"evaluation": evaluation, "kind": kind, "name": name}
    return deleting(samples, *row), [row]


def read(connection: Connection, evaluation: int, **having: str) -> Iterator[Sealed]:
    """Yields the samples whose columns have the values in `having`."""
    query = select(samples.c.kind, samples.c.name, samples.c.person, samples.c.sealed)
    query = query.filter_by(evaluation=evaluation, **having).order_by(
        samples.c.kind, samples.c.name
    )
    with connection.execute(query.execution_options(yield_per=16)) as rows:
        yield from map(Sealed._make, rows)
