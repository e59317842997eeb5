"""An ATTEMPT with what became of it, as every list and export has it."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from msgspec.structs import astuple

from biorig.lab.core.attempt_record import AttemptRecord, RecordBuilder
from biorig.method.events import Attempt
from biorig.method.state.evaluation import EvaluationState
from biorig.method.verdict.imported import points_by_test
from biorig.method.verdict.product import judge
from biorig.method.verdict.trial_results import Standing, TrialResults
from biorig.method.vocabulary import Metric, Outcome, Ruling
from biorig.store.journal.notes import Note


class CountedAttempt(AttemptRecord, frozen=True):
    """One ATTEMPT, as `biorig attempts` lists it: with its TRIAL's result as the verdict has it."""

    keyed_by: str | None = None  # the tester of its sitting
    trial_result: Outcome | None = None  # after rulings; the same on each ATTEMPT of the TRIAL
    standing: Standing | None = None  # how that TRIAL counts
    tries: tuple[Metric, ...] = ()  # a rate for each 1 that this ATTEMPT adds to its total
    errors: tuple[Metric, ...] = ()  # the same for their count
    fte_of: tuple[str, ...] = ()  # the TESTs whose FTE counts this enrolment
    ruling: Ruling | None = None  # an OPERATOR's, on the TRIAL
    ruled_by: str | None = None
    accepted_unasked: bool = False  # an accept outside any ATTEMPT is put down to the TRIAL
    upheld: str | None = None  # the id of a point about the TRIAL that was upheld
    upheld_by: str | None = None
    asked: bool = True  # false for a VOID that came before anyone was asked to present
    points: tuple[str, ...] = ()  # the kinds of point that its TEST has, open or ruled on
    imported: bool = False
    row: int | None = None  # in the table that it was imported from
    day: date | None = None  # where that table has no time of day
    meaning: str | None = None  # of its outcome, where the TOE only tells bona fide from attack
    among: str | None = None  # the SETTING of the attacks that an interleaved TRIAL stood among
    among_test: str | None = None  # and their TEST


class CountedAttempts:
    """Makes the records of an evaluation's ATTEMPTs, for as long as its state stays the same."""

    def __init__(
        self, evaluation: EvaluationState, ids: Mapping[str, str], notes: Mapping[int, Note]
    ) -> None:
        self.results = TrialResults(evaluation)
        self._evaluation, self._ids = evaluation, ids
        self._points = points_by_test(judge(evaluation))
        self._records = RecordBuilder(evaluation.created, ids, notes, self.results.withdrawals)

    def build(self, seq: int, attempt: Attempt) -> CountedAttempt:
        record = self._records.build(seq, attempt, self._evaluation.simulated)
        place = attempt.place
        points = self._points[place.test]
        later: tuple[Any, ...] = (*self.results.of(seq, attempt), attempt.asked, points)
        if row := attempt.row:
            name = row.tester and self._ids.get(row.tester, row.tester)
            later = (name, *later, True, row.number, row.day)
        else:
            tester = self._evaluation.acts.tester_at(seq)
            later = (tester and tester.name, *later, False, None, None)
        among_test, among = place.among or (None, None)
        meaning = self._evaluation.tests[place.test].test.kind.answer(record.outcome)
        later += meaning, among, among_test
        return CountedAttempt(*astuple(record), *later)  # by position, which is much quicker
