"""Whose reference a non-mated TRIAL claims, as things stand."""

from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress


def planned_claim(
    progress: TestProgress, setting: SettingProgress, subject: str, trial: int
) -> str | None:
    """Returns whom the plan pairs that TRIAL with. A TRIAL that has begun keeps its claim."""
    block, planned = setting.block(subject), progress.test.min_trials
    if trial <= len(block.claims):
        return block.claims[trial - 1]
    if trial > planned:  # a top-up, which tries again a pair that gave no result
        readings = zip(block.claims, map(progress.rules.read, block.trials), strict=True)
        failed = [claim for claim, reading in readings if not reading.usable]
        if trial - planned <= len(failed):
            return failed[trial - planned - 1]
    return progress.pairs.planned(subject, setting.setting.id, trial)


def has_gone(evaluation: EvaluationState, progress: TestProgress, subject: str) -> bool:
    """Whether that SUBJECT's reference will not be on the TOE for this TEST."""
    if evaluation.is_out(subject):
        return True
    return subject in progress.excused and must_come_to_be_claimed(evaluation, subject)


def must_come_to_be_claimed(evaluation: EvaluationState, subject: str) -> bool:
    """Whether that SUBJECT has to enrol before anybody can claim it."""
    return evaluation.created.traits.holds_one or subject not in evaluation.enrolments.held


def needed_next(
    evaluation: EvaluationState, progress: TestProgress, setting: SettingProgress, subject: str
) -> str | None:
    """Returns whom the TRIAL that is due claims, or someone who must enrol before that is known."""

    def is_left(other: str) -> bool:
        return not has_gone(evaluation, progress, other)

    # Until all seats have enrolled a reserve may take one, and that would change the ring.
    if progress.panel.had_reserves and not progress.pairs.is_fixed:
        awaited = filter(is_left, progress.not_enrolled(evaluation.enrolments.enrolled))
        if newcomer := next(awaited, None):
            return newcomer
    due = setting.block(subject).due
    assert due
    if (claim := planned_claim(progress, setting, subject, due.trial)) and is_left(claim):
        return claim
    substitutes = progress.pairs.substitutes(subject, setting.setting.id, due.trial)
    return next(filter(is_left, substitutes), None)
