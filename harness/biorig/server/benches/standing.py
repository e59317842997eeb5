"""What the journal tells a bench screen, which outlasts any sitting and any server."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from biorig.lab.core.attempt_record import crew_ids, with_ids
from biorig.lab.core.loaded import CachedFold
from biorig.lab.core.stored import StoredEvaluation, attempt_at
from biorig.lab.read import attempts, log
from biorig.method.events import Actor, Started
from biorig.method.log import PROGRAM, Entry
from biorig.method.verdict.trial_results import TrialResults
from biorig.report.formatting import short
from biorig.runner.attempt import cue_for
from biorig.runner.control import SittingOptions
from biorig.server.benches.screen import Result
from biorig.server.benches.sitting import ServedSitting

MAX_NEWS = 3
MAX_NEWS_LENGTH = 300  # characters of one
MAX_PASSED_OVER = 10  # interrupted ATTEMPTs, in the search for the last result


@dataclass(frozen=True)
class BenchStanding:
    """How things stand at a bench, for one user. People appear by their crew ids."""

    seq: int
    present: list[str] | None  # None for everybody; empty where all who came have left the crew
    practice: int
    attacker: str | None  # None where it is whoever tests
    without_a_seat: list[str]  # of those present
    last: Result | None
    why_not_withdraw: str | None  # the last
    news: list[str]  # what people have changed since the last
    has_ended: bool
    to_remove: int  # references that are left on the TOE, and should not be
    stopped_by: str | None  # why an ended evaluation's last sitting did not remove them


def read(stored: StoredEvaluation, sitting: ServedSitting | None, user: Actor) -> BenchStanding:
    """Returns how things stand. It blocks."""
    with stored.folded() as fold:
        evaluation, options, last = fold.evaluation, last_options(stored, sitting), _last(fold)
        seq = evaluation.seq  # as of `last`; what reads the fold below may catch it up
        subjects = evaluation.roster.subjects
        people = {p: fold.who[subjects[p][0]].person for p in options.present or ()}
        panels = [progress.panel for progress in evaluation.tests.values()]
        seatless = (
            p for p in people if not any(s in x.seat_of for s in subjects[p] for x in panels)
        )
        is_seated_yet = not sitting or sitting.has_begun  # a visitor may get a seat as it begins
        news = log.with_names(stored, [*islice(_news(fold, last.seq if last else 1), MAX_NEWS)])
        stop = _latest(fold, "started", "paused") if evaluation.has_ended else None
        return BenchStanding(
            seq=seq,
            present=None if options.present is None else [*people.values()],
            practice=options.practice,
            attacker=options.attacker and with_ids(options.attacker, crew_ids(fold.who)),
            without_a_seat=[people[person] for person in seatless if is_seated_yet],
            last=last,
            why_not_withdraw=attempts.withdrawal(stored, last.seq, user).refusal if last else None,
            news=[_in_words(entry) for entry in reversed(news)],
            has_ended=evaluation.has_ended,
            to_remove=evaluation.references_to_remove,
            stopped_by=stop.reason if stop and stop.role == PROGRAM else None,
        )


def last_options(stored: StoredEvaluation, sitting: ServedSitting | None) -> SittingOptions:
    """Returns who was here, the practice and the ATTACKER, of the last sitting that had people.

    Whoever has left the crew since is left out, but for the ATTACKER of a sitting that goes on.
    It blocks.
    """
    with stored.folded() as fold:
        begun = (fold.journal.event(e.seq) for e in reversed(fold.entries) if e.kind == "started")
        found: SittingOptions | Started = SittingOptions()
        if sitting and sitting.booking.options.present != ():
            found = sitting.booking.options
        else:
            found = next((s for s in begun if isinstance(s, Started) and s.present != ()), found)
        roster, attacker = fold.evaluation.roster, found.attacker
        present = tuple(
            p for p in found.present or () if not roster.has_left(roster.subjects[p][0])
        )
        has_ended = isinstance(found, Started)
        if has_ended and attacker in roster.members and roster.has_left(attacker):
            attacker = None
        return SittingOptions(found.present and present, found.practice, attacker)


def _last(fold: CachedFold) -> Result | None:
    """Returns the last result. An ATTEMPT that a pause cut short had none."""
    made = ((seq, attempt_at(fold.journal, seq)) for seq in fold.seqs[: -MAX_PASSED_OVER - 1 : -1])
    if not (found := next((each for each in made if not each[1].interrupted), None)):
        return None
    seq, attempt = found
    named = [*filter(None, (attempt.place.subject, attempt.place.claim))]
    if not all(subject in fold.who for subject in named):  # somebody was erased
        return None
    cue = cue_for(fold.evaluation, attempt.place, {s: fold.who[s].id for s in named})
    result = Result.of(seq, cue, attempt)
    return result.withdrawn() if seq in TrialResults(fold.evaluation).withdrawals else result


def _news(fold: CachedFold, after: int) -> Iterator[Entry]:
    """Yields the changes and stops that people have made since that event, the latest first."""
    for entry in takewhile(lambda each: each.seq > after, reversed(fold.entries)):
        if entry.kind == "started" and entry.role != PROGRAM:
            return
        is_a_stop = entry.kind in ("paused", "aborted") and entry.role != PROGRAM
        if is_a_stop or (entry.is_amendment and entry.kind != "reviewed"):
            yield entry


def _latest(fold: CachedFold, *kinds: str) -> Entry | None:
    return next((entry for entry in reversed(fold.entries) if entry.kind in kinds), None)


def _in_words(entry: Entry) -> str:
    reason = f": {entry.reason}" if entry.is_amendment else ""
    return f"{entry.by} {short(entry.what)}{reason}"[:MAX_NEWS_LENGTH]
