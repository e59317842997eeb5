"""Applies one event to the state of an evaluation. Folding a journal is doing that in order."""

from biorig.errors import NotAllowed, UnsoundJournal
from biorig.method import events
from biorig.method.events import Attempt, Event
from biorig.method.fold import (
    amendments,
    attempts,
    crew,
    doubts,
    exploration,
    imported,
    review_samples,
    technology,
)
from biorig.method.state.evaluation import Attendance, EvaluationState
from biorig.method.vocabulary import State


def apply(evaluation: EvaluationState, event: Event) -> None:
    """Applies the next event, or raises UnsoundJournal and changes nothing."""
    try:
        if isinstance(event, Attempt):
            (imported.add if event.row else attempts.end)(evaluation, event)
        elif isinstance(event, events.Intent):
            attempts.begin(evaluation, event)
        elif isinstance(event, events.Amendment):
            amendments.amend(evaluation, event)
        else:
            _apply_other(evaluation, event)
    except NotAllowed as refusal:
        raise UnsoundJournal(f"event {evaluation.seq + 1} is not allowed: {refusal}") from refusal
    if (samples := evaluation.reviews.samples).acquired or samples.enrolled:
        review_samples.follow(evaluation, event)
    evaluation.seq += 1
    evaluation.updated_at = event.at


def _apply_other(evaluation: EvaluationState, event: Event) -> None:
    match event:
        case events.Measured():
            _measure(evaluation, event)
        case events.Storing():
            evaluation.enrolments.strays.append(event.reference)
        case events.Keeping() | events.Kept():
            _keep(evaluation, event)
        case events.Removing() | events.Removed():
            _remove_reference(evaluation, event)
        case events.AcceptedUnasked():
            is_told = evaluation.is_importing and evaluation.is_impostor(event.place)
            is_suspect = is_told or event.place == evaluation.suspect
            NotAllowed.unless(is_suspect, "no such impostor was presenting")
            evaluation.unasked.record(evaluation.seq + 1, event.place)
        case events.Decided() | events.Dropped():
            attempts.follow_intent(evaluation, event)
        case events.Extracted():
            NotAllowed.unless(event.test in evaluation.technology, "there is no such TEST")
            evaluation.technology[event.test].extracting = event.done, event.samples
        case events.Prepared() | events.Scored() | events.Counted():
            NotAllowed.unless(event.test in evaluation.technology, "there is no such TEST")
            technology.advance(evaluation.technology[event.test], evaluation.seq + 1, event)
            evaluation.doubts.last_finding = evaluation.seq + 1
            evaluation.has_simulated_bench |= isinstance(event, events.Prepared) and event.simulated
        case events.PictureAdded() | events.PictureRemoved() | events.SpeciesDescribed():
            _illustrate(evaluation, event)
        case _:
            _apply_to_sitting(evaluation, event)


def _keep(evaluation: EvaluationState, event: events.Keeping | events.Kept) -> None:
    if isinstance(event, events.Keeping):
        evaluation.large_samples.begin(event)
    else:
        evaluation.large_samples.end(evaluation.seq + 1, event)
        review_samples.keep(evaluation, event)


def _illustrate(evaluation: EvaluationState, event: events.Illustrating) -> None:
    match event:
        case events.PictureAdded():
            evaluation.illustrations.add(evaluation.seq + 1, event)
        case events.PictureRemoved():
            evaluation.illustrations.remove(event.seq, by_hand=not event.unlisted)
        case events.SpeciesDescribed():
            evaluation.illustrations.describe(evaluation.seq + 1, event)


def _apply_to_sitting(evaluation: EvaluationState, event: Event) -> None:
    match event:
        case events.Started():
            NotAllowed.unless(not evaluation.is_importing, "the table has not ended")
            _start(evaluation, event)
        case events.Exploring():
            exploration.begin(evaluation, event)
        case events.Imported():
            imported.end(evaluation, event)
        case events.Opened():
            evaluation.has_simulated_bench |= event.simulated
            if evaluation.identity is None:
                evaluation.identity = event.identity
        case events.ClockSet():
            evaluation.enrolments.clock_set(event.at, event.seconds)
            evaluation.clocks.clock_set(event.seconds)
        case events.Paused() | events.Aborted():
            _stop(evaluation, event)
        case events.Finished():
            NotAllowed.unless(evaluation.is_complete, "it finishes with TRIALs still due")
            _enter(evaluation, State.FINISHED)
        case _:
            raise NotAllowed("it is a second first event")


def _start(evaluation: EvaluationState, started: events.Started) -> None:
    roster, present = evaluation.roster, started.present or ()
    NotAllowed.unless(all(person in roster.rank for person in present), "it names a stranger")
    members = [roster.members[s] for person in present for s in roster.subjects[person]]
    turns = None if started.present is None else {p: turn for turn, p in enumerate(present)}
    evaluation.attendance = Attendance(turns, members, started.practice)
    evaluation.plan_version += 1
    evaluation.clocks.since = started.at
    evaluation.acts.start(evaluation.seq + 1, started.by)
    evaluation.enrolments.stuck, evaluation.cut_short = False, None
    _enter(evaluation, State.RUNNING)
    crew.seat_newcomers(evaluation, started)


def _stop(evaluation: EvaluationState, event: events.Paused | events.Aborted) -> None:
    if evaluation.cut_short and event.by:
        evaluation.acts.stop(evaluation.cut_short, event.by)
    evaluation.cut_short = None
    for progress in evaluation.technology.values():
        progress.extracting = None  # templates are never stored
    state = State.PAUSED if isinstance(event, events.Paused) else State.ABORTED
    _enter(evaluation, state, events.words_of(event.reason))


def _measure(evaluation: EvaluationState, measured: events.Measured) -> None:
    progress = evaluation.tests.get(measured.test)
    if not progress or measured.setting not in progress.settings:
        raise NotAllowed("it measures in a SETTING that is not planned")
    conditions = progress.settings[measured.setting].setting.conditions
    is_right = all(each.allows(measured.values.get(each.name)) for each in conditions)
    key = measured.test, measured.setting, measured.subject
    evaluation.attendance.measured = key if is_right else None


def _remove_reference(evaluation: EvaluationState, event: events.Removing | events.Removed) -> None:
    enrolments, reference = evaluation.enrolments, event.reference
    NotAllowed.unless(enrolments.is_ours(reference), "it removes what is not ours")
    is_planned = _makes_room(evaluation, reference) or reference in enrolments.unwanted
    is_lost = isinstance(event, events.Removed) and not event.found
    if subject := enrolments.holder(reference):
        evaluation.reviews.samples.retire(subject, evaluation.seq + 1)
        if is_lost or not is_planned:
            doubts.reference_goes(evaluation, subject, "ended" if evaluation.has_ended else "lost")
    if isinstance(event, events.Removing):
        enrolments.release(reference)
    else:
        enrolments.remove(reference)


def _makes_room(evaluation: EvaluationState, reference: str) -> bool:
    """Whether it goes from a TOE that holds one, and not for exploration in mid-block."""
    if not evaluation.created.traits.holds_one:
        return False
    if not (evaluation.attendance.exploring and evaluation.current_block):
        return True
    test, setting, subject = evaluation.current_block
    is_in_use = evaluation.enrolments.holder(reference) == subject
    return not (is_in_use and evaluation.tests[test].settings[setting].block(subject).due)


def _enter(evaluation: EvaluationState, state: State, reason: str | None = None) -> None:
    evaluation.attendance.exploring = None
    if not evaluation.has_ended:  # later sittings only remove references
        evaluation.state, evaluation.state_reason = state, reason
        evaluation.state_seq = evaluation.seq + 1 if reason else None
