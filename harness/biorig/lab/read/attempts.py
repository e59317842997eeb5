"""Listing an evaluation's ATTEMPTs: all of them as a stream, or a page of those that match."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from biorig.errors import CommandHint, NotAllowed, NotFound
from biorig.lab.core.attempt_record import crew_ids
from biorig.lab.core.counted_attempt import CountedAttempt, CountedAttempts
from biorig.lab.core.stored import StoredEvaluation, attempt_at
from biorig.lab.read.attempt_filter import Candidates, Filter
from biorig.method.authority import refuse_without_authority
from biorig.method.events import Actor, Attempt, Place, Withdrawn
from biorig.method.fold.amendments import refuse_withdrawal
from biorig.method.verdict.trial_results import TrialResults
from biorig.method.vocabulary import Role
from biorig.store.journal.journal import Journal


@dataclass(frozen=True)
class AttemptPage:
    attempts: list[CountedAttempt]
    next: int | None  # the cursor of the next page, or None where there is none as yet


@dataclass(frozen=True)
class Withdrawal:
    """What would come of withdrawing an ATTEMPT now."""

    refusal: str | None
    is_made_again: bool


def attempts(stored: StoredEvaluation) -> Iterator[CountedAttempt]:
    """Yields every ATTEMPT in the order made, VOIDs and enrolments too.

    The journal is folded first, since its last event can decide the first TRIAL.
    """
    loaded = stored.copy()
    records = CountedAttempts(loaded.evaluation, loaded.ids, loaded.notebook.kept)
    with stored.journal() as journal:
        folded = takewhile(lambda each: each[0] <= loaded.evaluation.seq, journal.find(Attempt))
        for seq, event in folded:
            yield records.build(seq, event)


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
        records, seqs = CountedAttempts(fold.evaluation, ids, kept), fold.seqs
        if newest_first:
            places = range((bisect_left(seqs, cursor) if cursor else len(seqs)) - 1, -1, -1)
        else:
            places = range(bisect_right(seqs, cursor or 0), len(seqs))
        candidates = Candidates(fold, records.results, wanted, named).among(places)
        made = (records.build(*each) for each in _read(fold.journal, candidates, limit + 1))
        found = list(islice(filter(wanted.is_in_rate, made), limit + 1))
    return AttemptPage(found[:limit], found[limit - 1].seq if len(found) > limit else None)


def _read(journal: Journal, seqs: Iterator[int], at_once: int) -> Iterator[tuple[int, Attempt]]:
    while batch := list(islice(seqs, at_once)):
        events = journal.pick(batch)
        yield from ((seq, event) for seq in batch if isinstance(event := events[seq], Attempt))


def trials_without_attempts(stored: StoredEvaluation) -> list[Place]:
    """Returns the TRIALs that rates count, and that no list of ATTEMPTs can show."""
    with stored.folded() as fold:
        return TrialResults(fold.evaluation).without_attempts()


def withdrawal(stored: StoredEvaluation, seq: int, by: Actor) -> Withdrawal:
    """Asks the rules that would refuse a withdrawal, and changes nothing."""
    with stored.folded() as fold:
        evaluation, made = fold.evaluation, attempt_at(fold.journal, seq)
        try:
            refuse_withdrawal(evaluation, seq, made)
            event = Withdrawn(evaluation.updated_at, by, "", seq, made)
            refuse_without_authority(evaluation, event)
        except NotAllowed as refusal:
            return Withdrawal(str(refusal), is_made_again=False)
        is_planned = made.place.role is not Role.EXPLORATION
        return Withdrawal(None, is_planned and not evaluation.roster.has_left(made.place.subject))


def attempt(stored: StoredEvaluation, seq: int, named: bool = True) -> CountedAttempt:
    """Returns the ATTEMPT with that seq, or raises NotFound."""
    found = page(stored, named, Filter(), seq - 1, 1).attempts
    if not found or found[0].seq != seq:
        raise NotFound(f"no ATTEMPT has seq {seq}", CommandHint("; `biorig attempts` lists them"))
    return found[0]


def last_attempt(stored: StoredEvaluation) -> CountedAttempt:
    """Returns the last ATTEMPT for which somebody was asked to present."""
    with stored.journal() as journal:
        made = journal.find(Attempt, newest_first=True)
        seq = next((seq for seq, event in made if event.asked), None)
    if seq is None:
        raise NotFound("no ATTEMPT has been made yet")
    return attempt(stored, seq)
