"""The tables that describe an evaluation to its report, such as the job, kept as annexes."""

from typing import Any

from msgspec import convert, json

from biorig.errors import UnsoundJournal
from biorig.method.job import JOB, Job
from biorig.store.journal import annexes
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Note

Table = dict[str, Any]  # without the keys that state nothing


def table_of(annex: Note | None) -> Table:
    return json.decode(annex.text, type=Table) if annex else {}


def annexes_of(journal: Journal, name: str) -> dict[int, Note]:
    """Returns the annexes of that name by their event's seq, from the first on."""
    found = {}
    for seq, annex in annexes.read(journal.store, name, [journal.key])[journal.key].items():
        if not annex:
            journal.store.key.require()  # the likelier cause
            raise UnsoundJournal(f"the annex of event {seq} is altered")
        found[seq] = annex
    return found


def latest(journal: Journal, name: str) -> Note | None:
    """Returns the annex that holds a table as it stands, or None if it was never given."""
    return next(reversed(annexes_of(journal, name).values()), None)


def described(journal: Journal, name: str) -> Table:
    """Returns a table as it stands."""
    return table_of(latest(journal, name))


def job_of(journal: Journal) -> Job:
    """Returns an evaluation's own job, which is empty if it has none."""
    return job_in(latest(journal, JOB))


def job_in(annex: Note | None) -> Job:
    return convert(table_of(annex), Job)
