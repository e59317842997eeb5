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


def is_in_a_run(evaluation: EvaluationState, place: Place) -> bool:
    """Whether that place's block has interleaved attacks that still wait for their control."""
    block = evaluation.block(place)
    return isinstance(block, InterleavedBlock) and block.is_in_a_run


def waits_for_attacks(evaluation: EvaluationState, test: str, subject: str) -> bool:
    """Whether a SUBJECT's TRIALs of that TEST are kept for attacks that are still due."""
    is_interleaved = bool(evaluation.profile.interleaved_in(test))  # each ATTEMPT asks
    return is_interleaved and any(each.is_due(subject) for each in _attacks(evaluation, test))


def lacks_trials(evaluation: EvaluationState, test: str) -> bool:
    """Whether fewer TRIALs of that TEST were made among the attacks than their ratio asks for."""
    attacks = _attacks(evaluation, test)
    subjects = {subject for each in attacks for own in each.in_order for subject in own.blocks}
    asked = sum(_asked(each, subject) for each in attacks for subject in subjects)
    return len(evaluation.tests[test].interleaved) < asked


def _attacks(evaluation: EvaluationState, test: str) -> list[TestProgress]:
    return [evaluation.tests[each.id] for each in evaluation.profile.interleaved_in(test)]


def _asked(attacks: TestProgress, subject: str, further: int = 0) -> int:
    """Returns how many bona fide TRIALs go with a SUBJECT's attacks, and with so many more."""
    plan = attacks.test.interleave
    assert plan
    made = sum(len(setting.block(subject).trials) for setting in attacks.in_order)
    return plan.bona_fide * ceil((made + further) / plan.attacks)


def _owed(evaluation: EvaluationState, test: str, place: Place) -> float:
    """Returns how many TRIALs a SUBJECT should have made by now: after the last attack, all."""
    attacks, subject = _attacks(evaluation, test), place.subject
    seated = (each for each in attacks if subject in each.panel.seat_of)
    if not any(own.block(subject).to_come for each in seated for own in each.in_order):
        return inf
    is_next = evaluation.block(place).to_come > 0
    return sum(_asked(each, subject, is_next and each.test.id == place.test) for each in attacks)
