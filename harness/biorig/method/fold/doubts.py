"""What makes a result doubtful, event by event. `verdict.at_worst` judges what this has noted."""

from biorig.method import events
from biorig.method.events import Attempt, Place
from biorig.method.profile.scenario_test import Test
from biorig.method.state.claimed_references import planned_claim
from biorig.method.state.doubts import Going, Origin, Overruling, Sign
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import TestProgress
from biorig.method.state.trial import Trial, counting
from biorig.method.vocabulary import Doubted, Metric, Outcome, Role

# Python 3.11 is slow to look an enum's member up, and these are asked of each ATTEMPT.
_TRIAL, _ENROLMENT, _VOID = Role.TRIAL, Role.ENROLMENT, Outcome.VOID
# What says nothing against a reference that goes in this way. A loss shows itself by faults.
_EXPLAINED: dict[Going, set[Sign]] = {"withdrawn": set(), "lost": {"fault"}, "ended": {"error"}}


def went_against_toe(test: Test, attempt: Attempt, counts_pad: bool) -> bool:
    """Whether it is an ERROR or a wrong decision; with `counts_pad`, a wrong PAD result too."""
    role, outcome, flagged = attempt.place.role, attempt.outcome, attempt.attack_detected
    kind = test.kind if role is _TRIAL else test.kind.in_role(role)
    if outcome is kind.right_outcome:
        return counts_pad and flagged != kind.is_attack
    return outcome is not kind.wrong_outcome or kind.is_wrong(outcome, flagged)


def attempted(evaluation: EvaluationState, seq: int, attempt: Attempt) -> None:
    """Notes an ATTEMPT that somebody was asked for, before it is counted."""
    place, doubts = attempt.place, evaluation.doubts
    progress = evaluation.tests[place.test]
    doubts.last_finding = seq
    if place.role is _ENROLMENT:
        _tried_to_enrol(evaluation, seq, attempt)
        return
    if place.role is _TRIAL and doubts.troubled_since:
        _doubt_its_making(evaluation, progress, place)
    if attempt.outcome is _VOID:
        _trouble(evaluation, seq, place)
        _note_bad_result(evaluation, place, "wrong" if attempt.interrupted else "fault")
        # An attack has a point of its own. An extended TEST counts only for what people did to it.
        counts = attempt.interrupted or not progress.test.extended
        if place.role is _TRIAL and not progress.test.kind.is_attack and counts:
            doubtful = doubts.add(place, Origin(Doubted.VOID, seq))
            # Nobody saw it, so it is an ERROR, and also a wrong decision.
            erred = counting(doubtful.attempts, Outcome.ERROR, False, False, 1)
            doubtful.attempts = counting(erred, progress.test.kind.wrong_outcome, True, False, 1)
            doubtful.is_against_toe = doubtful.is_error = True
    elif went_against_toe(progress.test, attempt, evaluation.profile.judges_pad):
        _trouble(evaluation, seq, place)
        _note_bad_result(
            evaluation, place, "error" if attempt.outcome is Outcome.ERROR else "wrong"
        )
        errors_help = progress.test.error_is_adverse or progress.test.judges(Metric.APNRR)
        if place.role.is_judged and (attempt.outcome is not Outcome.ERROR or errors_help):
            attack_worked(evaluation, seq, place)


def _note_bad_result(evaluation: EvaluationState, place: Place, sign: Sign) -> None:
    """Notes what went badly on a reference. A failed control is no sign that attacks would work."""
    if place.role is not Role.CONTROL and evaluation.tests[place.test].test.kind.needs_reference:
        evaluation.doubts.references[place.claim or place.subject].signs.add(sign)


def _trouble(evaluation: EvaluationState, seq: int, place: Place) -> None:
    """Notes that the presenter and whom they claim are in trouble.

    One finger's results tell something of that person's others.
    """
    for subject in filter(None, (place.subject, place.claim)):
        evaluation.doubts.troubled_since.setdefault(evaluation.roster.person[subject], seq)


def troubled_since(evaluation: EvaluationState, *subjects: str | None) -> int | None:
    """Returns the seq of the first ERROR, VOID or result against the TOE of any of these."""
    since, person = evaluation.doubts.troubled_since, evaluation.roster.person
    return min((since[person[s]] for s in subjects if s and person[s] in since), default=None)


def _doubt_its_making(evaluation: EvaluationState, progress: TestProgress, place: Place) -> None:
    """Notes a TRIAL as doubtful if it is made in place of one that had reason to go badly."""
    doubts = evaluation.doubts
    needs_reference = progress.test.kind.needs_reference
    history = doubts.references.get(place.claim or place.subject) if needs_reference else None
    gone = history.gone if history else {}
    replaced = next((origin for how, origin in gone.items() if how != "ended"), None)
    origins = [replaced, doubts.picked.get((place.test, place.subject))]
    if place.subject in progress.settings[place.setting].gaps:  # a skip can bring the end about
        origins.append(gone.get("ended"))
    if place.claim and progress.excused:
        origins.append(_claim_left_out(evaluation, progress, place))
    for origin in filter(None, origins):
        doubts.add(place, origin).is_unseen = True


def _claim_left_out(
    evaluation: EvaluationState, progress: TestProgress, place: Place
) -> Origin | None:
    """Returns the event that excused the planned claim, if either side was in trouble by then."""
    planned = planned_claim(progress, progress.settings[place.setting], place.subject, place.trial)
    left = progress.excused.get(planned or "")
    if not (left and planned) or planned == place.claim or planned in evaluation.enrolments.failed:
        return None
    since = troubled_since(evaluation, place.subject, planned)
    return Origin(Doubted.LEFT_OUT, left) if since and since < left else None


def _tried_to_enrol(evaluation: EvaluationState, seq: int, attempt: Attempt) -> None:
    place, all_tries = attempt.place, evaluation.doubts.tries
    if not attempt.reference:
        _trouble(evaluation, seq, place)
    if place.subject in evaluation.enrolments.enrolled:  # who has enrolled once is never an FTE
        return
    if not attempt.reference:
        tries = all_tries[place.subject]
        tries.seq = seq
        tries.tests |= {t for t, p in evaluation.tests.items() if place.subject in p.panel.seat_of}
        tries.void += attempt.outcome is _VOID
        tries.failed += attempt.outcome is not _VOID
    elif earlier := all_tries.get(place.subject):
        allowed = evaluation.profile.enrolment_attempts(evaluation.tests[place.test].test)
        earlier.were_too_many |= earlier.failed + earlier.void >= allowed


def withdrawn(evaluation: EvaluationState, attempt: Attempt, was: Trial) -> None:
    """Notes that an ATTEMPT of a TRIAL was withdrawn. `was` is the TRIAL before that."""
    place, progress = attempt.place, evaluation.tests[attempt.place.test]
    if progress.test.kind.is_attack:  # it has a point of its own
        return
    rules, test = progress.rules, progress.test
    if test.has_bound and progress.tally.conclusive >= test.required:
        # Or its TRIALs could be handed to further people, to narrow the bound.
        key = place.test, place.setting, place.subject
        evaluation.doubts.thinned.setdefault(key, evaluation.seq + 1)
    was_against = rules.is_against_toe(was) or rules.is_against_toe(was, by_itself=True)
    stands = went_against_toe(progress.test, attempt, evaluation.profile.judges_pad)
    if stands or (was_against and attempt.outcome is not Outcome.ERROR):
        doubtful = evaluation.doubts.add(place, Origin(Doubted.WITHDRAWN, evaluation.seq + 1))
        facts = attempt.outcome, attempt.attack_detected, attempt.false_match
        doubtful.attempts = counting(doubtful.attempts, *facts, 1)
        doubtful.is_against_toe |= was_against


def enrolment_withdrawn(evaluation: EvaluationState, subject: str) -> None:
    evaluation.doubts.tries[subject].seq = evaluation.seq + 1
    reference_goes(evaluation, subject, "withdrawn")


def reference_goes(evaluation: EvaluationState, subject: str, how: Going) -> None:
    """Notes that a new reference may do better than the old, if that had done badly."""
    history = evaluation.doubts.references.get(subject)
    if history and history.signs - _EXPLAINED[how]:
        history.gone.setdefault(how, Origin(Doubted.ENROLLED_AGAIN, evaluation.seq + 1))


def reviewed(
    evaluation: EvaluationState, event: events.Reviewed, place: Place, trial: Trial
) -> None:
    """Notes a ruling. Whether an insider gave it is asked later, since they may yet become one."""
    rules, seq = evaluation.rules(place), evaluation.seq + 1
    if rules.is_against_toe(trial):
        _trouble(evaluation, seq, place)
        attack_worked(evaluation, event.seq, place)
    elif rules.is_against_toe(trial, by_itself=True):
        overruling = Overruling(seq, place, (event.operator, event.by.name))
        evaluation.acts.amend(seq, event)
        if place.role is Role.EXPLORATION:  # it has a point of its own
            evaluation.doubts.overruled_exploration[event.seq] = overruling
            return
        evaluation.doubts.overrulings[place.test].append(overruling)
        # Or a withdrawal of consent would take from the OPERATOR what bore the TOE's error out.
        if taken_by := evaluation.reviews.samples.released.get(event.seq):
            origin = Origin(Doubted.WITHOUT_SAMPLES, taken_by)
            evaluation.doubts.add(place, origin).is_against_toe = True


def logged_success(evaluation: EvaluationState, seq: int, place: Place) -> None:
    """Notes that an attack worked away from the bench."""
    _trouble(evaluation, seq, place)
    attack_worked(evaluation, seq, place)


def attack_worked(evaluation: EvaluationState, seq: int, place: Place) -> None:
    """Notes when this place's species first worked, if it is an attack's."""
    setting = evaluation.tests[place.test].settings[place.setting].setting
    if species := setting.species_name:
        since = evaluation.doubts.worked_since
        since[species] = min(seq, since.get(species, seq))


def seated(evaluation: EvaluationState, progress: TestProgress, subject: str) -> None:
    """Notes a SUBJECT who has done well and was seated before a reserve who has done badly."""
    doubts, test = evaluation.doubts, progress.test.id
    if not evaluation.roster.has_begun(subject) or troubled_since(evaluation, subject):
        return
    for other in progress.panel.eligible:
        if other == subject:
            return
        is_reserve = other not in progress.panel.seat_of and not progress.has_block(other)
        if (
            is_reserve
            and troubled_since(evaluation, other)
            and other not in evaluation.enrolments.failed
            and (test, other) not in doubts.passed_over
        ):
            doubts.passed_over.add((test, other))
            doubts.picked[test, subject] = Origin(Doubted.LEFT_OUT, evaluation.seq + 1)
            return


def reseated(evaluation: EvaluationState, progress: TestProgress) -> None:
    """Notes the seats of a TEST that judges by group. One person's trouble tells of their group."""
    seated = progress.panel.seat_of
    if not evaluation.doubts.troubled_since:
        progress.blind_seats = frozenset(filter(progress.panel.is_regular, seated))
    for subject in progress.blind_seats.symmetric_difference(seated):
        progress.reseated.setdefault(subject, evaluation.seq + 1)
