"""What the annexes add to the lab's own log: a job's words, and what an authoriser confirmed."""

from collections.abc import Iterator

from msgspec import json

from biorig.lab.core.descriptions import Table, table_of
from biorig.lab.core.loaded import CachedFold
from biorig.lab.read.others import Other
from biorig.lab.setup.describing import in_words
from biorig.method.events import CONFIRMED
from biorig.store.journal import annexes
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Note


def annexed(fold: CachedFold) -> dict[int, str]:
    """Returns the words that follow an entry's own, by its seq."""
    found = {}
    for name in fold.evaluation.described:
        was: Table = {}
        for seq, annex in _read(fold.journal, name):
            found[seq] = f": {'; '.join(in_words(name, was, table := table_of(annex)))}"
            was = table
    for seq, annex in _read(fold.journal, CONFIRMED):
        if others := json.decode(annex.text, type=list[Other]):
            found[seq] = f", and confirmed as another customer's: {'; '.join(map(str, others))}"
    return found


def _read(journal: Journal, name: str) -> Iterator[tuple[int, Note]]:
    versions = annexes.read(journal.store, name, [journal.key])[journal.key]
    return ((seq, annex) for seq, annex in versions.items() if annex)
