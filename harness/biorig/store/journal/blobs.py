"""Large data beside the journal: traces, pictures, blocks of scores, and issued reports.

An event holds the digest of each. No block of scores or report is ever changed or deleted.
"""

from collections.abc import Mapping
from hashlib import sha256

from sqlalchemy import LargeBinary, cast, insert, select

from biorig.errors import UnsoundJournal
from biorig.method.events import Attempt, Event, Kept
from biorig.method.state.evaluation import EvaluationState
from biorig.store import vault
from biorig.store.db.tables import blocks, reports, traces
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


class Attachments:
    """Collects the digests in each event by `expect`, and then can `check` the stored bytes."""

    def __init__(self) -> None:
        self._traces: dict[int, str] = {}
        self._pictures: dict[tuple[str, str], tuple[str, str]] = {}  # the digest, and whose it is
        self._subject = ""  # of the last ATTEMPT, which a `kept` event follows

    def expect(self, evaluation: EvaluationState, event: Event) -> None:
        if isinstance(event, Attempt):
            self._subject = event.place.subject
            if event.trace:
                self._traces[evaluation.seq] = event.trace
        elif isinstance(event, Kept) and event.digest:
            self._pictures[event.kind, str(event.attempt)] = event.digest, self._subject

    def check(self, journal: Journal, evaluation: EvaluationState) -> None:
        query = select(traces.c.seq, cast(traces.c.body, LargeBinary))
        for seq, body in journal.store.stream(query.filter_by(evaluation=journal.key), 1000):
            if self._traces.get(seq) == sha256(body).hexdigest():
                del self._traces[seq]
        with journal.store.connection() as connection:
            for kind, name, _, sealed in vault.read_samples(connection, journal.key):
                if self._pictures.get((kind, name), [None])[0] == sha256(sealed).hexdigest():
                    del self._pictures[kind, name]
        for seq in self._traces:
            raise UnsoundJournal(f"the trace of event {seq} is missing or altered")
        for (kind, name), (_, subject) in self._pictures.items():
            if evaluation.roster.person[subject] not in evaluation.roster.erased:
                raise UnsoundJournal(f"the {kind} picture of event {name} is missing or altered")
