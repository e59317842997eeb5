"""The log: every sitting, pause, measurement and amendment, with who and why."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace

from biorig.lab.core.attempt_record import crew_ids, reason_text, with_ids
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.annexed import annexed
from biorig.method.events import IN_A_NOTE
from biorig.method.log import Entry
from biorig.store.journal.notes import Note


def log(stored: StoredEvaluation, named: bool = True) -> list[Entry]:
    """Returns its entries in order. Unless `named`, they have pseudonyms, and causes for notes."""
    with stored.folded() as fold:
        entries = fold.entries.copy()
    return with_names(stored, entries) if named else entries


def with_names(stored: StoredEvaluation, entries: Sequence[Entry]) -> list[Entry]:
    """Returns those entries with their crew ids, their notes and their annexes."""
    with stored.folded() as fold:
        ids, more = crew_ids(fold.who), annexed(fold)
        return [_named(entry, ids, fold.notes.get(entry.seq), more) for entry in entries]


def search(stored: StoredEvaluation, text: str, named: bool) -> list[Entry]:
    """Returns the entries that have that text, in any case. They keep their pseudonyms.

    Only if `named` are crew ids, notes and annexes searched too.
    """
    wanted = unicodedata.normalize("NFC", text).strip().casefold()

    def has_it(entry: Entry) -> bool:
        return wanted in f"{entry.by} {entry.what} {entry.reason}".casefold()

    with stored.folded() as fold:
        ids, more = crew_ids(fold.who), annexed(fold) if named else {}
        return [
            entry
            for entry in fold.entries
            if has_it(entry)
            # An OPERATOR's rulings are many, and name nobody of the crew.
            or (
                named
                and entry.kind != "reviewed"
                and has_it(_named(entry, ids, fold.notes.get(entry.seq), more))
            )
        ]


def _named(
    entry: Entry, ids: Mapping[str, str], note: Note | None, more: Mapping[int, str]
) -> Entry:
    what, reason = with_ids(entry.what, ids) + more.get(entry.seq, ""), entry.reason
    if note and entry.kind == "measured":
        for line in note.text.splitlines():
            what = what.replace(f"{line.partition(' = ')[0]} = {IN_A_NOTE}", line, 1)
    elif entry.kind != "erased":  # whose note is a list of what is left to do
        reason = reason_text(reason, ids, note)
    is_same = what == entry.what and reason == entry.reason
    return entry if is_same else replace(entry, what=what, reason=reason)


def noted(stored: StoredEvaluation) -> set[int]:
    """Returns the seqs of the events that have a note."""
    with stored.folded() as fold:
        return set(fold.notes)
