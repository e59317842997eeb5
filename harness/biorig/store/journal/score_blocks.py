"""Bulk results of a TEST, such as scores, in pieces of a few MB. An event vouches for each."""

from collections.abc import Iterator

from sqlalchemy import insert, select

from biorig.store.db.tables import blocks, deleting
from biorig.store.db.writer import Change
from biorig.store.journal.journal import Journal


def adding(evaluation: int, test: str, kind: str, number: int, body: bytes) -> Change:
    row = {"evaluation": evaluation, "test": test, "kind": kind, "number": number, "body": body}
    return insert(blocks), [row]


def discarding(evaluation: int, test: str, kind: str) -> Change:
    row = {"evaluation": evaluation, "test": test, "kind": kind}
    return deleting(blocks, *row), [row]


def numbers(journal: Journal, test: str, kind: str) -> list[int]:
    query = select(blocks.c.number).filter_by(evaluation=journal.key, test=test, kind=kind)
    return sorted(row.number for row in journal.store.rows(query))


def read(journal: Journal, test: str, kind: str, number: int) -> bytes | None:
    query = select(blocks.c.body).filter_by(evaluation=journal.key, test=test, kind=kind)
    rows = journal.store.rows(query.filter_by(number=number))
    return rows[0].body if rows else None


def stream(journal: Journal, test: str, kind: str) -> Iterator[tuple[int, bytes]]:
    """In order. One is in memory at a time, and no connection is held between two."""
    for number in numbers(journal, test, kind):
        if (body := read(journal, test, kind, number)) is not None:
            yield number, body
