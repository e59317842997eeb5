"""The next step in one block, or what that block waits for."""

from datetime import datetime
from itertools import chain
from typing import Literal, NamedTuple

from harness.method.block import Block
from harness.method.definition import AttackSetting
from harness.method.evaluation import Evaluation
from harness.method.events import Place
from harness.method.progress import SettingProgress, TestProgress
from harness.method.words import Presentation, Role


class Removal(NamedTuple):
    """Take one of our references off the TOE."""

    reference: str


class Measurement(NamedTuple):
    """Record the SETTING's conditions, before this ATTEMPT."""

    place: Place


class Computation(NamedTuple):
    """Run this technology TEST."""

    test: str


class Wait(NamedTuple):
    what: Literal["person", "consent", "artefact", "time", "another_person"]
    until: datetime | None = None


Step = Place | Removal | Measurement | Computation


def step_in_block(
    evaluation: Evaluation,
    progress: TestProgress,
    setting: SettingProgress,
    subject: str,
    now: datetime,
) -> Step | Wait:
    enrolments, sitting, test = evaluation.enrolments, evaluation.sitting, progress.test
    if not evaluation.roster.consents(subject):
        return Wait("consent")
    if not sitting.has(evaluation.roster.person[subject]):
        return Wait("person")
    block, setting_id = setting.block(subject), setting.setting.id
    assert block.due
    needed, claim = subject, None
    if test.kind is Presentation.NON_MATED:
        if not (claim := _whom_to_claim(evaluation, progress, block, subject)):
            return Wait("another_person")
        needed = claim
    place = Place(test.id, setting_id, subject, *block.due, claim)

    if needed not in enrolments.held:
        if evaluation.created.traits.holds_one and enrolments.held:
            # A reference that cannot be used yet must not push out one that can.
            return _held_up(evaluation, place) or Removal(next(iter(enrolments.held.values())))
        return Place(test.id, setting_id, needed, Role.ENROLMENT, *enrolments.due(needed))
    if test.min_hours_after_enrolment and now < (ripe := evaluation.ripe_at(test.id, needed)):
        return Wait("time", ripe)
    return _held_up(evaluation, place) or _preparation(evaluation, setting, place) or place


def _preparation(evaluation: Evaluation, setting: SettingProgress, place: Place) -> Step | None:
    sitting, subject = evaluation.sitting, place.subject
    key = place.test, place.setting, subject
    may_practise = sitting.practice and place.attempt == 1 and subject in evaluation.enrolments.held
    if may_practise and sitting.practised[subject] < sitting.practice:
        return Place(*key, Role.PRACTICE, setting.block(subject).practised + 1, 1)
    return Measurement(place) if setting.setting.conditions and sitting.measured != key else None


def _held_up(evaluation: Evaluation, place: Place) -> Wait | None:
    """Before the opening control too, since that vouches only for attacks that follow it."""
    is_attack = evaluation.register.is_kept and evaluation.tests[place.test].test.phase == 3
    return Wait("artefact") if is_attack and not artefact_for(evaluation, place) else None


def artefact_for(evaluation: Evaluation, place: Place) -> str | None:
    progress = evaluation.tests[place.test]
    setting, trials = progress.settings[place.setting].setting, progress.test.min_trials
    if not isinstance(setting, AttackSetting):
        return None
    return evaluation.register.choose(setting.species_name, place.subject, place.trial, trials)


def _whom_to_claim(
    evaluation: Evaluation, progress: TestProgress, block: Block, subject: str
) -> str | None:
    """Another person, in rotation; or whoever must enrol before the rotation can begin."""
    enrolments, roster = evaluation.enrolments, evaluation.roster

    def is_at_hand(other: str) -> bool:
        """Its reference is on the TOE, or it can enrol now."""
        is_there = other in enrolments.held or evaluation.sitting.has(roster.person[other])
        return is_there and roster.consents(other) and other not in enrolments.failed

    # All enrol first, or the early SUBJECTs would claim the same few.
    if newcomer := next(filter(is_at_hand, progress.not_enrolled(enrolments.rank)), None):
        return newcomer
    assert block.due
    again = block.claims[block.due.trial - 1 : block.due.trial]  # a TRIAL keeps its claim
    rotation = enrolments.rotation_after(progress.last_claim.get(subject, subject))
    others = chain(again, rotation, progress.panel.eligible)
    person = roster.person[subject]
    return next((s for s in others if roster.person[s] != person and is_at_hand(s)), None)
