"""The next step in one block, or what that block waits for."""

from datetime import datetime
from typing import Literal, NamedTuple

from biorig.method.events import Place
from biorig.method.profile.scenario_test import AttackSetting
from biorig.method.state.attendance import Attendance
from biorig.method.state.claimed_references import has_gone, needed_next
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.vocabulary import Presentation, Role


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
    what: Literal["person", "consent", "artefact", "time", "enrolment", "another_person"]
    until: datetime | None = None


Step = Place | Removal | Measurement | Computation


def step_in_block(
    evaluation: EvaluationState,
    attendance: Attendance,
    progress: TestProgress,
    setting: SettingProgress,
    subject: str,
    now: datetime,
) -> Step | Wait:
    """Returns the next step of a block that is due, or what it waits for."""
    enrolments, test = evaluation.enrolments, progress.test
    if not evaluation.roster.consents(subject):
        return Wait("consent")
    if not attendance.has(evaluation.roster.person[subject]):
        return Wait("person")
    block, setting_id = setting.block(subject), setting.setting.id
    assert block.due
    needed, claim = subject, None
    if test.kind is Presentation.NON_MATED:
        claim = _newcomer(evaluation, attendance, progress) or needed_next(
            evaluation, progress, setting, subject
        )
        if not claim:
            return Wait("another_person")
        if not _is_at_hand(evaluation, attendance, claim):
            return Wait("enrolment")
        needed = claim
    place = Place(test.id, setting_id, subject, *block.due, claim)

    if needed not in enrolments.held:
        if evaluation.created.traits.holds_one and enrolments.held:
            # A reference that cannot be used yet must not push out one that can.
            return _held_up(evaluation, place) or Removal(next(iter(enrolments.held.values())))
        return Place(test.id, setting_id, needed, Role.ENROLMENT, *enrolments.due(needed))
    if test.min_hours_after_enrolment and now < (ripe := evaluation.ripe_at(test.id, needed)):
        return Wait("time", ripe)
    return (
        _held_up(evaluation, place) or _preparation(evaluation, attendance, setting, place) or place
    )


def _preparation(
    evaluation: EvaluationState, attendance: Attendance, setting: SettingProgress, place: Place
) -> Step | None:
    """Returns the practice or the measurement that must come before this ATTEMPT."""
    subject = place.subject
    key = place.test, place.setting, subject
    may_practise = (
        attendance.practice and place.attempt == 1 and subject in evaluation.enrolments.held
    )
    if may_practise and attendance.practised[subject] < attendance.practice:
        return Place(*key, Role.PRACTICE, setting.block(subject).practised + 1, 1)
    return Measurement(place) if setting.setting.conditions and attendance.measured != key else None


def _held_up(evaluation: EvaluationState, place: Place) -> Wait | None:
    """Before the opening control too, since that vouches only for attacks that follow it."""
    is_attack = evaluation.register.is_kept and evaluation.tests[place.test].test.phase == 3
    return Wait("artefact") if is_attack and not artefact_for(evaluation, place) else None


def artefact_for(evaluation: EvaluationState, place: Place) -> str | None:
    progress = evaluation.tests[place.test]
    setting, trials = progress.settings[place.setting].setting, progress.test.min_trials
    if not isinstance(setting, AttackSetting):
        return None
    return evaluation.register.choose(setting.species_name, place.subject, place.trial, trials)


def _newcomer(
    evaluation: EvaluationState, attendance: Attendance, progress: TestProgress
) -> str | None:
    """Returns a seated SUBJECT who is here and has yet to enrol, as others will claim it."""
    for subject in progress.not_enrolled(evaluation.enrolments.enrolled):
        if _is_at_hand(evaluation, attendance, subject) and not has_gone(
            evaluation, progress, subject
        ):
            return subject
    return None


def _is_at_hand(evaluation: EvaluationState, attendance: Attendance, subject: str) -> bool:
    """Whether its reference is on the TOE, or it can enrol now."""
    is_present = attendance.has(evaluation.roster.person[subject])
    is_there = is_present or subject in evaluation.enrolments.held
    return is_there and evaluation.roster.consents(subject)
