"""When the TRIALs of a bona fide TEST are due among a SUBJECT's attacks."""

from math import ceil, inf

from biorig.method.events import Place
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.interleaved_block import InterleavedBlock
from biorig.method.state.progress import TestProgress


def bona_fide_due(evaluation: EvaluationState, attacks: TestProgress, place: Place) -> Place | None:
    """Returns the bona fide ATTEMPT that comes before this attack or control, if one does."""
    if not (plan := attacks.test.interleave):
        return None
    block, bona_fide, subject = evaluation.block(place), evaluation.tests[plan.test], place.subject
    if not (isinstance(block, InterleavedBlock) and block.is_between_runs):
        return None
    (setting,) = bona_fide.in_order
    due = setting.block(subject).due if subject in bona_fide.panel.seat_of else None
    if not due or due.trial > _owed(evaluation, plan.test, place):
        return None
    return Place(plan.test, setting.setting.id, subject, *due, among=(place.test, place.setting))


def held_up_by(evaluation: EvaluationState, place: Place) -> Place | None:
    """Returns what is due in the block of attacks that this ATTEMPT says it stands among."""
    test, name = place.among or (place.test, place.setting)
    setting = evaluation.tests[test].settings.get(name) if test in evaluation.tests else None
    due = setting and setting.block(place.subject).due
    return Place(test, name, place.subject, *due) if due else None


def waits_for_attacks(evaluation: EvaluationState, test: str, subject: str) -> bool:
    """Whether a SUBJECT's TRIALs of that TEST are kept for attacks that are still due."""
    tests = evaluation.profile.interleaved_in(test)
    return bool(tests) and any(evaluation.tests[each.id].is_due(subject) for each in tests)


def _owed(evaluation: EvaluationState, test: str, place: Place) -> float:
    """Returns how many TRIALs a SUBJECT should have made by now: after the last attack, all."""
    owed, is_over = 0, True
    for each in evaluation.profile.interleaved_in(test):
        assert each.interleave
        progress = evaluation.tests[each.id]
        blocks = [setting.block(place.subject) for setting in progress.in_order]
        is_next = each.id == place.test and evaluation.block(place).to_come > 0
        runs = ceil(
            (sum(len(block.trials) for block in blocks) + is_next) / each.interleave.attacks
        )
        owed += runs * each.interleave.bona_fide
        is_seated = place.subject in progress.panel.seat_of
        is_over &= not (is_seated and any(block.to_come for block in blocks))
    return inf if is_over else owed
