"""What comes next: Phase 2 before Phase 3 (5.2), nested TEST, SETTING, SUBJECT (7.1)."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain, groupby, islice
from typing import NamedTuple

from biorig.method.events import Member
from biorig.method.plan.block_step import Computation, Removal, Step, Wait, step_in_block
from biorig.method.state.attendance import Cursor
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.vocabulary import Nesting


class _Candidate(NamedTuple):
    test: str
    turn: int
    step: Step


def next_step(evaluation: EvaluationState, now: datetime) -> Step | None:
    """None when nothing can be done now, for those who are present."""
    enrolments = evaluation.enrolments
    if due := enrolments.strays or enrolments.unwanted:
        return Removal(due[0])
    if evaluation.has_ended:
        return Removal(next(iter(enrolments.held.values()))) if enrolments.held else None
    if evaluation.in_hand:
        test, setting, subject = evaluation.in_hand
        progress = evaluation.tests[test]
        if step := _step(evaluation, progress, progress.settings[setting], subject, now):
            return step
    found = [_first(evaluation, progress, now) for progress in _open_tests(evaluation)]
    candidates = [candidate for candidate in found if candidate]
    if evaluation.nesting is not Nesting.SUBJECT_FIRST:  # Phase 2 first, where they overlap
        candidates = [each for each in candidates if each.test == candidates[0].test]
    return (
        min(candidates, key=lambda each: each.turn).step if candidates else _computation(evaluation)
    )


def _computation(evaluation: EvaluationState) -> Computation | None:
    """Last in Phase 2, and never while named people are kept waiting."""
    for progress in evaluation.technology.values() if evaluation.sitting.present is None else ():
        source = progress.test.samples_of
        if not progress.is_finished and (not source or evaluation.tests[source].is_finished):
            return Computation(progress.test.id)
    return None


def open_settings(evaluation: EvaluationState) -> Iterator[tuple[TestProgress, SettingProgress]]:
    """Yields those in which the order lets a block begin."""
    at_once = 1 if evaluation.nesting is Nesting.STANDARD else None
    for progress in _open_tests(evaluation):
        for setting in islice(progress.unfinished(), at_once):
            yield progress, setting


def _open_tests(evaluation: EvaluationState) -> Iterator[TestProgress]:
    at_once = None if evaluation.nesting is Nesting.SUBJECT_FIRST else 1
    unfinished = (progress for progress in evaluation.tests.values() if not progress.is_finished)
    for phase, tests in groupby(unfinished, lambda progress: progress.test.phase):
        is_computed = all(each.is_finished for each in evaluation.technology.values())
        if phase == 3 and not (is_computed or evaluation.overlap_phases):
            return
        yield from islice(tests, at_once)
        if not evaluation.overlap_phases:
            return


def _first(evaluation: EvaluationState, progress: TestProgress, now: datetime) -> _Candidate | None:
    """It goes on from the last person whom it found, so that those who wait are passed once."""
    first_open = progress.first_setting  # `is_finished` has just moved it on
    is_standard = evaluation.nesting is Nesting.STANDARD
    end = first_open + 1 if is_standard else len(progress.in_order)
    roster, sitting, test = evaluation.roster, evaluation.sitting, progress.test.id
    cursor, first = sitting.cursors[test], 0
    line: Sequence[Member | None] = sitting.members
    if sitting.present is None:
        line = progress.panel.seats
        first = progress.in_order[first_open].first_seat if is_standard else 0
    if is_standard and cursor.setting != first_open:
        cursor.setting, cursor.at = first_open, 0
    start = max(cursor.at, first)
    places = chain(range(start, len(line)), range(first, start))
    members = ((at, member) for at in places if (member := line[at]))
    for person, group in groupby(members, lambda each: each[1].person):
        theirs = [(at, m.subject) for at, m in group if m.subject in progress.panel.seat_of]
        steps = (_first_of(evaluation, progress, cursor, s, end, now) for _, s in theirs)
        if found := min(filter(None, steps), key=lambda each: each[0], default=None):
            cursor.at = theirs[0][0]
            return _Candidate(test, (sitting.present or roster.rank)[person], found[1])
    return None


def _first_of(
    evaluation: EvaluationState,
    progress: TestProgress,
    cursor: Cursor,
    subject: str,
    end: int,
    now: datetime,
) -> tuple[int, Step] | None:
    """Returns a SUBJECT's first step in the SETTINGs before `end`, with that SETTING's number."""
    first = max(cursor.first_due.get(subject, 0), progress.first_setting)
    for at in range(first, end):
        setting = progress.in_order[at]
        if not setting.block(subject).due:
            if at == first:
                cursor.first_due[subject] = first = at + 1
            continue
        step = step_in_block(evaluation, progress, setting, subject, now)
        if not isinstance(step, Wait):
            return at, step
        if step.what in ("consent", "person") or (step.until and not progress.takes_claims):
            break  # it is the same in every SETTING
    return None


def _step(
    evaluation: EvaluationState,
    progress: TestProgress,
    setting: SettingProgress,
    subject: str,
    now: datetime,
) -> Step | None:
    if subject not in progress.panel.seat_of or not setting.block(subject).due:
        return None
    step = step_in_block(evaluation, progress, setting, subject, now)
    return None if isinstance(step, Wait) else step
