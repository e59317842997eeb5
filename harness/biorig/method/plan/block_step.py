"""The next step in one block, or what that block waits for."""

from datetime import datetime
from typing import Literal, NamedTuple

from biorig.method.events import Place
from biorig.method.state.attendance import Attendance
from biorig.method.state.claimed_references import has_gone, needed_next
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.vocabulary import Role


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
    """What a block waits for."""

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
    if test.kind.claims_another:
        claim = _newcomer(evaluation, attendance, progress) or needed_next(
            evaluation, progress, setting, subject
        )
        if not claim:
            return Wait("another_person")
        if not _can_be_claimed(evaluation, attendance, claim):
            return Wait("enrolment")
        needed = claim
    place = Place(test.id, setting_id, subject, *block.due, claim)

    if test.kind.needs_reference and needed not in enrolments.held:
        if evaluation.created.traits.holds_one and enrolments.held:
            # A reference that cannot be used yet must not push out one that can.
            return _lacks_artefact(evaluation, place) or Removal(
                next(iter(enrolments.held.values()))
            )
        return Place(test.id, setting_id, needed, Role.ENROLMENT, *enrolments.due(needed))
    if test.min_hours_after_enrolment and now < (usable := evaluation.usable_from(test.id, needed)):
        return Wait("time", usable)
    return (
        _lacks_artefact(evaluation, place)
        or _preparation(evaluation, attendance, progress, place)
        or place
    )


def _preparation(
    evaluation: EvaluationState, attendance: Attendance, progress: TestProgress, place: Place
) -> Step | None:
    """Returns the practice or the measurement that must come before this ATTEMPT."""
    subject, setting = place.subject, progress.settings[place.setting]
    key = place.test, place.setting, subject
    if (
        attendance.practice
        and place.attempt == 1
        and attendance.practised[subject] < attendance.practice
        and (subject in evaluation.enrolments.held or not progress.test.kind.needs_reference)
    ):
        return Place(*key, Role.PRACTICE, setting.block(subject).practised + 1, 1)
    return Measurement(place) if setting.setting.conditions and attendance.measured != key else None


def _lacks_artefact(evaluation: EvaluationState, place: Place) -> Wait | None:
    """Holds up an opening control too, since that vouches only for attacks that follow it."""
    needs_one = evaluation.register.is_kept and evaluation.tests[place.test].test.kind.is_attack
    return Wait("artefact") if needs_one and not artefact_for(evaluation, place) else None


def artefact_for(evaluation: EvaluationState, place: Place) -> str | None:
    """Returns the id of the ARTEFACT for the TRIAL at this place, if the register has one."""
    progress = evaluation.tests[place.test]
    if not (species := progress.settings[place.setting].setting.species_name):
        return None
    return evaluation.register.choose(species, place.subject, place.trial, progress.test.min_trials)


def _newcomer(
    evaluation: EvaluationState, attendance: Attendance, progress: TestProgress
) -> str | None:
    """Returns a seated SUBJECT who is here and has yet to enrol, as others will claim it."""
    for subject in progress.not_enrolled(evaluation.enrolments.enrolled):
        if _can_be_claimed(evaluation, attendance, subject) and not has_gone(
            evaluation, progress, subject
        ):
            return subject
    return None


def _can_be_claimed(evaluation: EvaluationState, attendance: Attendance, subject: str) -> bool:
    """Whether its reference is on the TOE, or it can enrol now."""
    is_present = attendance.has(evaluation.roster.person[subject])
    is_there = is_present or subject in evaluation.enrolments.held
    return is_there and evaluation.roster.consents(subject)
