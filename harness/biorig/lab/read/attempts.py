"""Listing an evaluation's ATTEMPTs: all of them as a stream, or a page of those that match."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from biorig.errors import NotFound
from biorig.lab.core.attempt_record import AttemptRecord, RecordBuilder, crew_ids
from biorig.lab.core.status import current
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.events import Attempt, Created, Withdrawn
from biorig.method.vocabulary import Outcome, Role
from biorig.store.journal import notes

if TYPE_CHECKING:
    from biorig.lab.core.loaded import AttemptKey


@dataclass(frozen=True)
class Filter:
    test: str | None = None
    setting: str | None = None
    subject: str | None = None
    role: Role | None = None
    outcome: Outcome | None = None


@dataclass(frozen=True)
class AttemptPage:
    attempts: list[AttemptRecord]
    next: int | None  # the cursor of the next page, or None where there is none as yet


def attempts(stored: StoredEvaluation) -> Iterator[AttemptRecord]:
    """Yields every ATTEMPT in the order made, VOIDs and enrolments too, in constant memory."""
    simulated = current(stored).simulated
    with stored.journal() as journal:
        withdrawals = {event.seq: (at, event) for at, event in journal.find(Withdrawn)}
        ids, kept = crew_ids(journal.particulars()), notes.read(journal)
        for seq, event in journal.read():
            if isinstance(event, Created):
                records = RecordBuilder(event, ids, kept, withdrawals)
            elif isinstance(event, Attempt):
                yield records.build(seq, event, simulated)


def page(
    stored: StoredEvaluation,
    named: bool,
    wanted: Filter,
    cursor: int | None = None,
    limit: int = 100,
    newest_first: bool = False,
) -> AttemptPage:
    """Returns those that match, beyond the seq `cursor`. Unless `named`, they have pseudonyms."""
    with stored.folded() as fold:
        ids, kept = (crew_ids(fold.who), fold.notes) if named else ({}, {})
        evaluation, seqs, withdrawals = fold.evaluation, fold.seqs, fold.withdrawals
        if newest_first:
            places = range((bisect_left(seqs, cursor) if cursor else len(seqs)) - 1, -1, -1)
        else:
            places = range(bisect_right(seqs, cursor or 0), len(seqs))
        outcomes = {n: key.outcome for key, n in fold.keys.items() if _matches(key, wanted, ids)}
        matching = (
            seqs[at]
            for at in (places if outcomes else ())
            if (outcome := outcomes.get(fold.key_of[at]))
            and wanted.outcome in (None, Outcome.VOID if seqs[at] in withdrawals else outcome)
        )
        shown, has_more = list(islice(matching, limit)), any(matching)
        records = RecordBuilder(evaluation.created, ids, kept, withdrawals)
        found = [
            records.build(seq, event, evaluation.simulated)
            for seq, event in sorted(fold.journal.pick(shown).items(), reverse=newest_first)
            if isinstance(event, Attempt)
        ]
    return AttemptPage(found, shown[-1] if has_more else None)


def _matches(key: "AttemptKey", wanted: Filter, ids: Mapping[str, str]) -> bool:
    return (
        wanted.test in (None, key.test)
        and wanted.setting in (None, key.setting)
        and wanted.subject in (None, key.subject, ids.get(key.subject))
        and wanted.role in (None, key.role)
    )


def attempt(stored: StoredEvaluation, seq: int, named: bool = True) -> AttemptRecord:
    """Returns the ATTEMPT with that seq, or raises NotFound."""
    found = page(stored, named, Filter(), seq - 1, 1).attempts
    if not found or found[0].seq != seq:
        raise NotFound(f"no ATTEMPT has seq {seq}; `biorig attempts` lists them")
    return found[0]


def last_attempt(stored: StoredEvaluation) -> AttemptRecord:
    """Returns the last ATTEMPT for which somebody was asked to present."""
    with stored.journal() as journal:
        made = journal.find(Attempt, newest_first=True)
        seq = next((seq for seq, event in made if event.asked), None)
    if seq is None:
        raise NotFound("no ATTEMPT has been made yet")
    return attempt(stored, seq)
