"""What exploration does to the state: at the bench, and as work that is logged."""

from biorig.errors import NotAllowed
from biorig.method import events
from biorig.method.events import Attempt, Place
from biorig.method.fold import doubts
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import Outcome, Role, State


def begin(evaluation: EvaluationState, event: events.Exploring) -> None:
    """Gives the sitting over to exploration. A finished evaluation is running again."""
    _require_attacks(evaluation, event.test, event.setting)
    NotAllowed.unless(event.subject in evaluation.roster.person, "it names a stranger")
    is_open = evaluation.state in (State.RUNNING, State.FINISHED) and not evaluation.table
    NotAllowed.unless(is_open and not evaluation.intent, "no sitting can explore now")
    evaluation.attendance.exploring, evaluation.attendance.explored = event, 0
    evaluation.explorations[evaluation.seq + 1] = event
    evaluation.state = State.RUNNING


def place_due(evaluation: EvaluationState) -> Place | None:
    """Returns the place of the sitting's next presentation, if it explores."""
    if not (aim := evaluation.attendance.exploring):
        return None
    block = evaluation.tests[aim.test].settings[aim.setting].explored.block(aim.subject)
    return Place(aim.test, aim.setting, aim.subject, Role.EXPLORATION, len(block.seqs) + 1, 1)


def count(evaluation: EvaluationState, seq: int, attempt: Attempt) -> None:
    """Counts a presentation, VOID or not."""
    place = attempt.place
    with evaluation.setting(place).exploring(place.subject) as block:
        block.record(seq, attempt)
    if attempt.outcome is Outcome.VOID:
        evaluation.voids.pop(place, None)  # the next has a number of its own
        return
    evaluation.attendance.explored += 1
    if evaluation.tests[place.test].test.kind.needs_reference:
        evaluation.enrolments.used.add(place.subject)
    if evaluation.profile.operator and attempt.outcome is not Outcome.ERROR:
        evaluation.reviews.decided(seq, attempt)


def change_work(evaluation: EvaluationState, event: events.WorkAmendment) -> None:
    """Logs work that was done away from the bench, or takes it back."""
    if isinstance(event, events.WorkLogged):
        _log_work(evaluation, event)
    else:
        _take_back(evaluation, event)


def _log_work(evaluation: EvaluationState, event: events.WorkLogged) -> None:
    _require_attacks(evaluation, event.test, event.setting)
    seq = evaluation.seq + 1
    is_known = event.subject in evaluation.roster.person if event.subject else not event.successes
    NotAllowed.unless(is_known, "a success needs its SUBJECT, who is one of the crew")
    is_sound = event.minutes >= 0 and 0 <= event.successes <= event.presentations
    NotAllowed.unless(is_sound, "its figures cannot be true")
    evaluation.clocks.of_test[event.test].log(seq, event)
    evaluation.doubts.last_finding = seq
    if event.subject and event.successes:
        _count_successes(evaluation, event, 1)
        place = Place(event.test, event.setting, event.subject, Role.EXPLORATION, 1, 1)
        doubts.logged_success(evaluation, seq, place)


def _take_back(evaluation: EvaluationState, event: events.WorkTakenBack) -> None:
    clocks = evaluation.clocks.of_test.values()
    if not (clock := next((each for each in clocks if event.seq in each.work), None)):
        raise NotAllowed(f"event {event.seq} is no logged work that still counts")
    work = clock.work.pop(event.seq)
    evaluation.acts.amend(event.seq, event)
    if work.successes:
        _count_successes(evaluation, work, -1)
        evaluation.doubts.taken_back[event.seq] = work


def uphold(evaluation: EvaluationState, point: str) -> None:
    """Counts the successes that an upheld point is about, if they had been set aside."""
    for seq, work in evaluation.doubts.taken_back.items():
        if point == set_aside_id(seq):
            _count_successes(evaluation, work, 1)
    for seq, (_, place, _) in evaluation.doubts.overruled_exploration.items():
        if point == set_aside_id(seq):
            with evaluation.setting(place).exploring(place.subject) as block:
                block.uphold(place.trial)


def set_aside_id(seq: int) -> str:
    return f"success_set_aside:{seq}"


def is_upheld(evaluation: EvaluationState, seq: int) -> bool:
    """Whether the successes of that event were set aside, and count again."""
    ruling = evaluation.rulings.get(set_aside_id(seq))
    return bool(ruling and ruling[1].upheld)


def _count_successes(evaluation: EvaluationState, work: events.WorkLogged, times: int) -> None:
    assert work.subject
    with evaluation.tests[work.test].settings[work.setting].exploring(work.subject) as block:
        block.log(evaluation.seq + 1, times * work.successes)


def _require_attacks(evaluation: EvaluationState, test: str, setting: str) -> None:
    is_attack = test in evaluation.clocks.of_test and setting in evaluation.tests[test].settings
    NotAllowed.unless(is_attack, "no attack TEST has such a SETTING")
