"""What the beginning and the end of an ATTEMPT do to the state. Only one that is due may begin."""

from datetime import datetime

from biorig.errors import NotAllowed
from biorig.method import events
from biorig.method.events import Attempt, Place
from biorig.method.fold import crew, doubts, exploration
from biorig.method.state import interleaving
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import Outcome, Role, State

# Python 3.11 is slow to look an enum's member up, and these are asked of each ATTEMPT.
_TRIAL, _ENROLMENT, _PRACTICE = Role.TRIAL, Role.ENROLMENT, Role.PRACTICE
_EXPLORATION = Role.EXPLORATION
_VOID, _ERROR, _RUNNING = Outcome.VOID, Outcome.ERROR, State.RUNNING


def begin(evaluation: EvaluationState, intent: events.Intent) -> None:
    """Opens an ATTEMPT, or raises NotAllowed if it is not due."""
    place = intent.place
    if evaluation.intent:
        raise NotAllowed("it begins an ATTEMPT before the last one ended")
    if evaluation.table or not _is_in_turn(evaluation, place, intent.at):
        raise NotAllowed("it begins an ATTEMPT that is not due")
    evaluation.intent = intent
    if place.role is not _ENROLMENT and place.role is not _EXPLORATION:
        evaluation.current_block = *(place.among or (place.test, place.setting)), place.subject


def _is_in_turn(evaluation: EvaluationState, place: Place, at: datetime) -> bool:
    """Whether it is due, and no interleaved TRIAL must come before it."""
    own = interleaving.held_up_by(evaluation, place) if place.among else place
    if not (own and _is_due(evaluation, own, at)):
        return False
    if own.role is _ENROLMENT or own.role is _PRACTICE or own.role is _EXPLORATION:
        return True
    first = interleaving.bona_fide_due(evaluation, evaluation.tests[own.test], own) or own
    return first == place and not interleaving.waits_for_attacks(evaluation, own.test, own.subject)


def _is_due(evaluation: EvaluationState, place: Place, at: datetime) -> bool:
    roster, enrolments, subject = evaluation.roster, evaluation.enrolments, place.subject
    progress = evaluation.tests.get(place.test)
    if evaluation.state is not _RUNNING or not progress or subject not in roster.person:
        return False
    if not (roster.consents(subject) and evaluation.attendance.has(roster.person[subject])):
        return False
    if place.role is _ENROLMENT:
        return (
            progress.test.kind.needs_reference
            and subject not in enrolments.held
            and subject not in enrolments.failed
            and (place.trial, place.attempt) == enrolments.due(subject)
        )
    setting, claimed = progress.settings.get(place.setting), place.claim or subject
    if not setting or subject not in progress.panel.seat_of:
        return False
    block, test = setting.block(subject), progress.test
    if claimed not in enrolments.held and test.kind.needs_reference:
        return False
    if place.role is _EXPLORATION:
        return place == exploration.place_due(evaluation)
    if place.role is _PRACTICE:
        return not place.claim and (place.trial, place.attempt) == (block.practised + 1, 1)
    key = test.id, place.setting, subject
    if setting.setting.conditions and evaluation.attendance.measured != key:
        return False
    return (
        (place.role, place.trial, place.attempt) == block.due
        and bool(place.claim) == progress.test.kind.claims_another
        and (not test.min_hours_after_enrolment or at >= evaluation.usable_from(test.id, claimed))
    )


def follow_intent(evaluation: EvaluationState, event: events.Decided | events.Dropped) -> None:
    """Holds the open ATTEMPT's decision, which counts only at its end; or drops one with none."""
    if isinstance(event, events.Decided):
        _require_begun(evaluation, event.attempt)
        evaluation.decided = event.attempt
    else:
        is_unasked = evaluation.intent and not evaluation.decided
        NotAllowed.unless(is_unasked, "it drops an ATTEMPT that was not begun")
        evaluation.intent = None


def end(evaluation: EvaluationState, attempt: Attempt) -> None:
    """Closes the open ATTEMPT, and counts its outcome."""
    _require_begun(evaluation, attempt)
    evaluation.intent = evaluation.decided = None
    count(evaluation, attempt)


def _require_begun(evaluation: EvaluationState, attempt: Attempt) -> None:
    if evaluation.intent is None or evaluation.intent.place != attempt.place:
        raise NotAllowed("it ends an ATTEMPT that was not begun")


def count(evaluation: EvaluationState, attempt: Attempt) -> None:
    """Counts an ATTEMPT that was found to have a place."""
    place, seq, clocks = attempt.place, evaluation.seq + 1, evaluation.clocks
    if place.among or place.test in clocks.of_test:
        clocks.charge(seq, attempt)
    clocks.since = attempt
    if attempt.asked:
        _presented(evaluation, seq, attempt)
    if attempt.outcome is _VOID:
        count_void(evaluation, seq, attempt)
        if attempt.interrupted and attempt.duration_ms:  # one that a dead process left has none
            evaluation.cut_short = seq
    elif evaluation.voids:
        evaluation.voids.pop(place, None)
    if place.role is _ENROLMENT:
        _end_enrolment(evaluation, seq, attempt)
        return
    evaluation.answered += attempt.asked and not attempt.interrupted
    if place.role is _EXPLORATION:
        exploration.count(evaluation, seq, attempt)
    elif attempt.outcome is not _VOID:
        _count_result(evaluation, seq, attempt)


def _presented(evaluation: EvaluationState, seq: int, attempt: Attempt) -> None:
    """Notes that someone was asked to present, whatever came of it."""
    place = attempt.place
    if place.claim:
        evaluation.tests[place.test].pairs.fix()
    if attempt.artefact:
        evaluation.register.count(attempt, evaluation.tests[place.test].test)
    doubts.attempted(evaluation, seq, attempt)
    evaluation.roster.begun.add(evaluation.roster.person[place.subject])
    evaluation.unasked.presented(seq, attempt, evaluation.is_impostor(place))


def _count_result(evaluation: EvaluationState, seq: int, attempt: Attempt) -> None:
    place = attempt.place
    progress = evaluation.tests[place.test]
    setting = progress.settings[place.setting]
    if progress.test.kind.needs_reference:
        evaluation.enrolments.used.add(place.claim or place.subject)
    if place.role is _PRACTICE:
        with setting.changing(place.subject) as block:
            block.practised += 1
        evaluation.attendance.practised[place.subject] += 1
    elif not setting.record(seq, attempt).due:
        progress.block_ended(setting)
    if place.among:
        progress.interleaved[place.subject, place.trial] = place.among[1]
        if attempt.outcome is Outcome.MATCH:
            _vouch(evaluation, seq, *place.among, place.subject)
    if evaluation.profile.operator and place.role is _TRIAL and attempt.outcome is not _ERROR:
        evaluation.reviews.decided(seq, attempt)


def _vouch(evaluation: EvaluationState, seq: int, test: str, name: str, subject: str) -> None:
    progress = evaluation.tests[test]
    with (setting := progress.settings[name]).changing(subject) as block:
        block.vouch(seq)
    if not block.due:
        progress.block_ended(setting)


def count_void(evaluation: EvaluationState, seq: int, attempt: Attempt) -> None:
    """Counts an ATTEMPT that was VOID, or has been withdrawn."""
    place = attempt.place
    progress = evaluation.tests[place.test]
    evaluation.voids[place] += 1
    if place.role.is_judged or place.role is Role.CONTROL:
        progress.settings[place.setting].void += 1
    if attempt.asked and place.role.is_judged and progress.test.kind.is_attack:
        evaluation.void_attacks[seq] = attempt


def _end_enrolment(evaluation: EvaluationState, seq: int, attempt: Attempt) -> None:
    subject, test = attempt.place.subject, evaluation.tests[attempt.place.test].test
    is_last = attempt.row and attempt.row.fte_of  # a table may give one row for all tries
    most = 1 if is_last else evaluation.profile.enrolment_attempts(test)
    evaluation.enrolments.record(seq, attempt, most)
    if subject in evaluation.enrolments.failed:
        for progress in evaluation.tests.values():
            if subject in progress.panel.seat_of:
                progress.panel.failed_to_enrol.append(subject)
            progress.panel.leave([subject], replaced=True)
        crew.seats_changed(evaluation)
    for progress in evaluation.tests.values():
        progress.mark_enrolled(evaluation.enrolments.enrolled)
