"""Large data beside the journal: blocks of scores, and the files of issued reports.

An event holds the digest of each, and none is ever changed or deleted.
"""

from collections.abc import Mapping
from hashlib import sha256

from sqlalchemy import insert, select

from biorig.errors import UnsoundJournal
from biorig.store.db.tables import blocks, reports
from biorig.store.db.writer import Statement
from biorig.store.journal.journal import Journal


def adding_scores(evaluation: int, test: str, kind: str, number: int, body: bytes) -> Statement:
    """Returns the statement that stores a block of a few MB."""
    row = {"evaluation": evaluation, "test": test, "kind": kind, "number": number, "body": body}
    return insert(blocks), [row]


def read_scores(journal: Journal, test: str, kind: str, number: int) -> bytes | None:
    query = select(blocks.c.body).filter_by(evaluation=journal.key, test=test, kind=kind)
    rows = journal.store.rows(query.filter_by(number=number))
    return rows[0].body if rows else None


def read_checked(journal: Journal, test: str, kind: str, seq: int, digest: str) -> bytes:
    """Returns what an event holds the digest of. Raises UnsoundJournal if it is not as it was."""
    body = read_scores(journal, test, kind, seq) or b""
    if sha256(body).hexdigest() != digest:
        raise UnsoundJournal(f"the {kind} of event {seq} are missing or altered")
    return body


def adding_report(evaluation: int, number: int, files: Mapping[str, bytes]) -> Statement:
    """Returns the statement that stores an issue's files. `number` is its event's seq."""
    issue = {"evaluation": evaluation, "number": number}
    return insert(reports), [{**issue, "name": name, "body": body} for name, body in files.items()]


def report_names(journal: Journal) -> dict[int, list[str]]:
    """Returns the names of each issue's files, from the first issue on."""
    query = select(reports.c.number, reports.c.name).filter_by(evaluation=journal.key)
    names: dict[int, list[str]] = {}
    for number, name in sorted(journal.store.rows(query)):
        names.setdefault(number, []).append(name)
    return names


def read_report(journal: Journal, number: int, name: str) -> bytes | None:
    query = select(reports.c.body).filter_by(evaluation=journal.key, number=number, name=name)
    rows = journal.store.rows(query) if 0 <= number < 2**31 else []
    return rows[0].body if rows else None
