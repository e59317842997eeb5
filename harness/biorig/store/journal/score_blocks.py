"""Stores a TEST's scores in blocks of a few MB. An event holds the digest of each."""

from sqlalchemy import insert, select

from biorig.store.db.tables import blocks
from biorig.store.db.writer import Statement
from biorig.store.journal.journal import Journal


def adding(evaluation: int, test: str, kind: str, number: int, body: bytes) -> Statement:
    """Returns the statement that stores a block."""
    row = {"evaluation": evaluation, "test": test, "kind": kind, "number": number, "body": body}
    return insert(blocks), [row]


def read(journal: Journal, test: str, kind: str, number: int) -> bytes | None:
    query = select(blocks.c.body).filter_by(evaluation=journal.key, test=test, kind=kind)
    rows = journal.store.rows(query.filter_by(number=number))
    return rows[0].body if rows else None
