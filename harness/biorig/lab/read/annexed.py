"""What the annexes add to the lab's own log: a job's words, and what an authoriser confirmed."""

from msgspec import json

from biorig.lab.core.descriptions import Table, annexes_of, table_of
from biorig.lab.core.loaded import CachedFold
from biorig.lab.read.others import Other
from biorig.lab.setup.describing import in_words
from biorig.method.events import CONFIRMED


def annexed(fold: CachedFold) -> dict[int, str]:
    """Returns the words that follow an entry's own, by its seq."""
    found = {}
    for name in fold.evaluation.described:
        was: Table = {}
        for seq, annex in annexes_of(fold.journal, name).items():
            found[seq] = f": {'; '.join(in_words('', was, table := table_of(annex)))}"
            was = table
    for seq, annex in annexes_of(fold.journal, CONFIRMED).items():
        if others := json.decode(annex.text, type=list[Other]):
            found[seq] = f", and confirmed as another customer's: {'; '.join(map(str, others))}"
    return found
