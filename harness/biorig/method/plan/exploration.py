"""What comes next in a sitting that explores, and why it may not go on."""

from biorig.method.events import Exploring, Place
from biorig.method.fold.exploration import place_due
from biorig.method.plan.next_step import Removal, Step
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import Clock
from biorig.method.vocabulary import Role, State, counted, hours_in_words


def why_not_explore(
    evaluation: EvaluationState, test: str, setting: str, subject: str
) -> str | None:
    """Returns why that SUBJECT cannot be explored with there, or None if they can."""
    clock = evaluation.clocks.of_test[test]
    if evaluation.state is State.ABORTED:
        return "the evaluation was aborted"
    if subject in evaluation.enrolments.failed:
        return "that SUBJECT could not enrol"
    if not evaluation.roster.consents(subject):
        return "that SUBJECT's consent is missing or withdrawn"
    # Or reserves could be tried out, and then chosen.
    if subject not in evaluation.tests[test].panel.seat_of:
        return f"that SUBJECT has no seat in TEST {test}"
    if clock.is_reached(setting, subject):
        by_subject = clock.test.hours_per == "subject"
        whose = "that SUBJECT" if by_subject else f"species {clock.species[setting]}"
        return f"the limit of {hours_in_words(clock.test.max_hours)} on {whose} is reached"
    return None


def why_it_ends(evaluation: EvaluationState) -> str | None:
    """Returns why the sitting's exploration is over, or None while it goes on."""
    aim, made = evaluation.attendance.exploring, evaluation.attendance.explored
    assert aim
    if made == aim.presentations:
        return f"the exploration has made its {counted(made, 'presentation')}"
    why_not = why_not_explore(evaluation, aim.test, aim.setting, aim.subject)
    return why_not and f"the exploration has ended, since {why_not}"


def time_at(evaluation: EvaluationState, place: Place) -> str:
    """Returns the clock for a prompt, in words. Empty if it neither has a limit nor explores."""
    test, setting = place.among or (place.test, place.setting)
    clock = evaluation.clocks.of_test.get(test)
    if not (clock and (clock.test.max_hours or place.role is Role.EXPLORATION)):
        return ""
    hours = clock.hours_against_limit(setting, place.subject)
    whose = "this SUBJECT" if clock.test.hours_per == "subject" else clock.species[setting]
    return f"{Clock(None, None, hours, clock.test.max_hours).in_words} on {whose}"


def next_step(evaluation: EvaluationState) -> Step | None:
    """Returns the step that is due, or None once the exploration is over.

    It waits neither for a SETTING's conditions nor for a reference to age.
    """
    aim, enrolments = evaluation.attendance.exploring, evaluation.enrolments
    assert aim
    if due := enrolments.strays or enrolments.unwanted:
        return Removal(due[0])
    if why_it_ends(evaluation):
        return None
    if aim.subject in enrolments.held or not evaluation.tests[aim.test].test.kind.needs_reference:
        return place_due(evaluation)
    if evaluation.created.traits.holds_one and enrolments.held:
        return Removal(next(iter(enrolments.held.values())))
    return _enrolment(evaluation, aim)


def _enrolment(evaluation: EvaluationState, aim: Exploring) -> Place:
    """Returns the next try at enrolling.

    The first enrolment is for the TEST that the plan has first, since another may allow more tries.
    """
    test, setting = aim.test, aim.setting
    if aim.subject not in evaluation.enrolments.enrolled:
        seated = (each for each in evaluation.tests.values() if aim.subject in each.panel.seat_of)
        first = next(each for each in seated if each.test.kind.needs_reference)
        if first.test.id != test:
            test, setting = first.test.id, first.in_order[0].setting.id
    due = evaluation.enrolments.due(aim.subject)
    return Place(test, setting, aim.subject, Role.ENROLMENT, *due)
