"""Who and what is still due, and what each block waits for."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from biorig.method.plan.next_step import Wait, open_settings, step_in_block
from biorig.method.state.claimed_references import has_gone, needed_next
from biorig.method.state.evaluation import Attendance, EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress

IN_WORDS = {
    "person": "people who are not present",
    "order": "an earlier TEST or SETTING to be finished",
    "consent": "consent",
    "artefact": "an ARTEFACT in the register",
    "time": "the hours that must pass after an enrolment",
    "enrolment": "the enrolment of a SUBJECT whom it claims",
    "another_person": "a second person, whose reference can be claimed",
}


@dataclass(frozen=True)
class Outstanding:
    """A block of which TRIALs are still due."""

    subject: str
    test: str
    setting: str
    trials: int
    waits_for: str | None  # a key of IN_WORDS
    until: datetime | None
    awaits: str | None = None  # a SUBJECT who must come to enrol before a non-mated TRIAL
    among_attacks: bool = False  # its TRIALs are interleaved, and wait for whatever those do


def outstanding(
    evaluation: EvaluationState, now: datetime, attendance: Attendance
) -> Iterator[Outstanding]:
    """Yields each block that is still due, with what it waits for if these people are there."""
    blocks, attacks = list(_blocks(evaluation, now, attendance)), defaultdict(list)
    for block in blocks:
        if plan := evaluation.tests[block.test].test.interleave:
            attacks[plan.test, block.subject].append(block)
    for block in blocks:
        if theirs := attacks.get((block.test, block.subject)):
            first = min(theirs, key=lambda each: each.waits_for is not None)
            yield replace(block, waits_for=first.waits_for, until=first.until, among_attacks=True)
        else:
            yield block


def _blocks(
    evaluation: EvaluationState, now: datetime, attendance: Attendance
) -> Iterator[Outstanding]:
    is_open = {(each.test.id, setting.setting.id) for each, setting in open_settings(evaluation)}
    for test, progress in evaluation.tests.items():
        for setting in progress.unfinished():
            name = setting.setting.id
            for subject in setting.subjects_due():
                step = step_in_block(evaluation, attendance, progress, setting, subject, now)
                what, until = step if isinstance(step, Wait) else (None, None)
                waits_for = what or (None if (test, name) in is_open else "order")
                trials = setting.block(subject).to_come
                awaits = _awaited(evaluation, progress, setting, subject)
                yield Outstanding(subject, test, name, trials, waits_for, until, awaits)


def _awaited(
    evaluation: EvaluationState, progress: TestProgress, setting: SettingProgress, subject: str
) -> str | None:
    if not progress.test.kind.claims_another:
        return None
    needed = needed_next(evaluation, progress, setting, subject)
    return None if needed == subject or needed in evaluation.enrolments.held else needed


def to_enrol(evaluation: EvaluationState, blocks: list[Outstanding]) -> set[str]:
    """Returns the SUBJECTs who must come to enrol, for the non-mated TRIALs among these blocks."""
    found = {block.awaits for block in blocks if block.awaits}
    for progress in (evaluation.tests[test] for test in {block.test for block in blocks}):
        if progress.test.kind.claims_another:
            new = progress.not_enrolled(evaluation.enrolments.enrolled)
            found.update(each for each in new if not has_gone(evaluation, progress, each))
    return found


def why_nothing_is_due(evaluation: EvaluationState, now: datetime) -> str:
    """Returns what the rest waits for, as the reason of a pause."""
    blocks = list(outstanding(evaluation, now, evaluation.attendance))
    waits = {block.waits_for for block in blocks}
    awaited = [words for wait, words in IN_WORDS.items() if wait in waits]
    if not evaluation.is_computed:
        awaited.append("a technology TEST, which runs only in a sitting for everybody")
    causes = "; ".join(awaited)
    if times := [block.until for block in blocks if block.until]:
        causes += f" (the first is ready at {min(times):%Y-%m-%d %H:%M} UTC)"
    return f"nothing more can be done now. The rest waits for: {causes}"
