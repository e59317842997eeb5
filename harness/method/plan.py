"""What comes next: Phase 2 before Phase 3 (5.2), nested TEST, SETTING, SUBJECT (7.1)."""

from typing import NamedTuple

from harness.method.evaluation import Evaluation
from harness.method.events import Place
from harness.method.progress import SettingProgress, TestProgress
from harness.method.words import Presentation, Role


class Removal(NamedTuple):
    """Take one of our references off the TOE."""

    reference: str


def next_step(evaluation: Evaluation) -> Place | Removal | None:
    """None when nothing is left to do, for now: an evaluation that has not ended can finish."""
    enrolments = evaluation.enrolments
    if enrolments.strays:
        return Removal(enrolments.strays[0])
    if evaluation.has_ended:
        return Removal(next(iter(enrolments.held.values()))) if enrolments.held else None
    for progress in evaluation.tests.values():
        if due := progress.due():
            return _step_in_block(evaluation, progress, *due)
    return None


def _step_in_block(
    evaluation: Evaluation, progress: TestProgress, setting: SettingProgress, subject: str
) -> Place | Removal:
    enrolments, claim = evaluation.enrolments, None
    needed = subject
    if progress.test.kind is Presentation.NON_MATED:
        needed = claim = _whom_to_claim(evaluation, progress, subject)

    test, setting_id = progress.test.id, setting.setting.id
    if needed in enrolments.held:
        return Place(test, setting_id, subject, *setting.block(subject).due(), claim)
    if evaluation.created.traits.holds_one and enrolments.held:
        return Removal(next(iter(enrolments.held.values())))
    return Place(test, setting_id, needed, Role.ENROLMENT, *enrolments.due(needed))


def _whom_to_claim(evaluation: Evaluation, progress: TestProgress, subject: str) -> str:
    """Another person, in rotation; or whoever must enrol before the rotation can begin."""
    enrolments, panel = evaluation.enrolments, progress.panel
    # All enrol first, or the early SUBJECTs would claim the same few.
    if newcomer := panel.first_not_in(enrolments.rank):
        return newcomer
    last = progress.last_claim.get(subject, subject)
    return enrolments.stranger_after(last, subject) or next(
        member.subject
        for member in panel.eligible
        if member.person != enrolments.person[subject] and member.subject not in enrolments.failed
    )
