"""What comes next: Phase 2 before Phase 3 (5.2), nested TEST, SETTING, SUBJECT (7.1)."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, groupby, islice
from typing import NamedTuple

from harness.method.evaluation import Evaluation
from harness.method.progress import SettingProgress, TestProgress
from harness.method.steps import Computation, Removal, Step, Wait, step_in_block
from harness.method.words import Nesting


class _Candidate(NamedTuple):
    test: str
    turn: int
    step: Step


def next_step(evaluation: Evaluation, now: datetime) -> Step | None:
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
    found = [_first(evaluation, *each, now) for each in open_settings(evaluation)]
    candidates = [candidate for candidate in found if candidate]
    if evaluation.nesting is not Nesting.SUBJECT_FIRST:  # Phase 2 first, where they overlap
        candidates = [each for each in candidates if each.test == candidates[0].test]
    return (
        min(candidates, key=lambda each: each.turn).step if candidates else _computation(evaluation)
    )


def _computation(evaluation: Evaluation) -> Computation | None:
    """Last in Phase 2, and never while named people are kept waiting."""
    for progress in evaluation.technology.values() if evaluation.sitting.present is None else ():
        source = progress.test.samples_of
        if not progress.is_finished and (not source or evaluation.tests[source].is_finished):
            return Computation(progress.test.id)
    return None


def open_settings(evaluation: Evaluation) -> Iterator[tuple[TestProgress, SettingProgress]]:
    """Those in which the order lets a block begin."""
    nesting = evaluation.nesting
    tests_at_once = None if nesting is Nesting.SUBJECT_FIRST else 1
    settings_at_once = 1 if nesting is Nesting.STANDARD else None
    unfinished = (progress for progress in evaluation.tests.values() if not progress.is_finished)
    for phase, tests in groupby(unfinished, lambda progress: progress.test.phase):
        is_computed = all(each.is_finished for each in evaluation.technology.values())
        if phase == 3 and not (is_computed or evaluation.overlap_phases):
            return
        for progress in islice(tests, tests_at_once):
            for setting in islice(progress.unfinished(), settings_at_once):
                yield progress, setting
        if not evaluation.overlap_phases:
            return


def _first(
    evaluation: Evaluation, progress: TestProgress, setting: SettingProgress, now: datetime
) -> _Candidate | None:
    """It goes on from the last block that it found, so that those who wait are passed once."""
    roster, sitting, seats = evaluation.roster, evaluation.sitting, progress.panel.seats
    present, key = sitting.present, (progress.test.id, setting.setting.id)
    if present is not None and sitting.subjects is None:
        sitting.subjects = [subject for person in present for subject in roster.subjects[person]]
    named = sitting.subjects
    first, end = (setting.first_seat, len(seats)) if named is None else (0, len(named))
    cursor = max(sitting.cursors.get(key, 0), first)
    for at in chain(range(cursor, end), range(first, cursor)):
        subject = named[at] if named else getattr(seats[at], "subject", None)
        if subject and (step := _step(evaluation, progress, setting, subject, now)):
            sitting.cursors[key] = at
            turn = (present or roster.rank)[roster.person[subject]]
            return _Candidate(progress.test.id, turn, step)
    return None


def _step(
    evaluation: Evaluation,
    progress: TestProgress,
    setting: SettingProgress,
    subject: str,
    now: datetime,
) -> Step | None:
    if subject not in progress.panel.seat_of or not setting.block(subject).due:
        return None
    step = step_in_block(evaluation, progress, setting, subject, now)
    return None if isinstance(step, Wait) else step
