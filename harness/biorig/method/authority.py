"""Who may make which amendment. Nothing that a tester can do alone turns a FAIL into a PASS.

These rules are asked before an amendment is written. The fold leaves them out, so that a journal
still opens if they are tightened.
"""

from itertools import chain

from biorig.errors import CommandHint, NeedsEvaluator, NotAllowed, UnsoundJournal
from biorig.method import events
from biorig.method.fold.apply import apply
from biorig.method.fold.doubts import went_against_toe
from biorig.method.plan.top_up import refuse_too_much
from biorig.method.state.claimed_references import must_come_to_be_claimed
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import Doubt, is_same_name
from biorig.method.verdict.doubts import rulings_on
from biorig.method.verdict.product import judge
from biorig.method.verdict.scenario_test import judge_test
from biorig.method.vocabulary import Outcome, Role, Staff, State, Verdict

CLOSED = (
    "its ATTEMPTs were imported, so none can be added or taken out; "
    "import a corrected table under a new id"
)

_ALSO_FOR_TESTERS = (
    events.Withdrawn,
    events.Skipped,
    events.WorkLogged,
    events.Grouped,
    events.Consented,
    events.Erased,
    events.Registered,
    events.Struck,
)
_CHANGE_THE_PLAN = (
    events.Withdrawn,
    events.Skipped,
    events.ToppedUp,
    events.Recruited,
    events.Revised,
    events.Reordered,
)
_ALSO_WHEN_ABORTED = (
    events.Ruled,
    events.Reviewed,
    events.Consented,
    events.Erased,
    events.Described,
    events.Struck,
    events.Restored,
    events.Issued,
)


def admit(evaluation: EvaluationState, event: events.AnyAmendment) -> None:
    """Applies an amendment, or raises NotAllowed and changes nothing."""
    refuse_without_authority(evaluation, event)
    try:
        apply(evaluation, event)
    except UnsoundJournal as refusal:
        raise NotAllowed(str(refusal.__cause__)) from None


def refuse_without_authority(evaluation: EvaluationState, event: events.AnyAmendment) -> None:
    """Raises NotAllowed if its maker may not make it now. The fold may still refuse it."""
    is_open = evaluation.state is not State.ABORTED or isinstance(event, _ALSO_WHEN_ABORTED)
    NotAllowed.unless(is_open, "the evaluation was aborted")
    if evaluation.table and isinstance(event, _CHANGE_THE_PLAN):
        raise NotAllowed(CLOSED)
    _refuse_role(evaluation, event)
    match event:
        case events.ToppedUp() if progress := evaluation.tests.get(event.test):
            is_final = any(ruling.upheld for ruling in rulings_on(evaluation, event.test))
            NotAllowed.unless(not is_final, "a point of that TEST was upheld, which is final")
            refuse_too_much(evaluation, progress, list(event.extra))
        case events.Ruled():
            _refuse_ruling(evaluation, event)
        case events.Reviewed():  # or an upload could be held back, and the case overruled blind
            is_early = evaluation.large_samples.is_under_way(event.seq)
            NotAllowed.unless(not is_early, "that case's sample is still being stored; try again")
        case events.Issued():
            refuse_own_overruling(evaluation, event.by.name)
        case events.Skipped():
            NotAllowed.unless(_is_anything_due(evaluation, event), "nothing is due there")


def _refuse_role(evaluation: EvaluationState, event: events.AnyAmendment) -> None:
    role = event.by.role
    if role is Staff.EVALUATOR:
        return
    if isinstance(event, events.Reviewed):
        NotAllowed.unless(role is Staff.OPERATOR, "only an OPERATOR or an evaluator may do this")
        return
    NotAllowed.unless(role is Staff.TESTER, "an OPERATOR only rules on transactions")
    NeedsEvaluator.unless(isinstance(event, _ALSO_FOR_TESTERS), "only an evaluator may do this")
    if isinstance(event, events.Registered):
        is_used = any(map(evaluation.register.changes_a_used_cost, event.corrected))
        NeedsEvaluator.unless(not is_used, "only an evaluator may change a used ARTEFACT's cost")
    if isinstance(event, events.Withdrawn):
        why = _why_an_evaluator(evaluation, event.attempt)
        NeedsEvaluator.unless(not why, f"{why}, so only an evaluator may withdraw it")


def _why_an_evaluator(evaluation: EvaluationState, attempt: events.Attempt) -> str | None:
    """Returns why only an evaluator may withdraw this ATTEMPT, or None if a tester may."""
    place, progress = attempt.place, evaluation.tests[attempt.place.test]
    if attempt.outcome is Outcome.VOID or place.role is Role.PRACTICE:
        return None  # nobody can
    if went_against_toe(progress.test, attempt, evaluation.created.traits.flags_attacks):
        return "that result went against the TOE"
    if place.role is Role.ENROLMENT:
        # Or a tester could swap a poor template for a better one.
        was_used = place.subject in evaluation.enrolments.used
        return "that SUBJECT's reference was used" if was_used else None
    if place.role.is_judged and evaluation.profile.operator:
        return "an OPERATOR may have ruled on that TRIAL"
    if judge(evaluation).verdict is Verdict.FAIL:
        return "the product is FAIL"
    if judge_test(evaluation, progress).is_good_for_toe is False:
        return "that TEST has gone against the TOE"
    return None


def listed_by(evaluation: EvaluationState, point: str) -> tuple[Doubt, ...]:
    """Returns the doubts that a ruling on this point covers."""
    if point in evaluation.rulings:
        return evaluation.rulings[point][1].covers
    for each in judge(evaluation).open_points:
        if each.id == point:
            return tuple(each.doubts)
    raise NotAllowed(
        "no such point is open, or its list of TRIALs has changed",
        CommandHint("; `biorig status` gives the ids"),
    )


def why_not_rule_again(was_upheld: bool, upheld: bool) -> str | None:
    """Returns why a point that has a ruling may not get this one, or None if it may."""
    if was_upheld:
        return "that point was upheld, which is final"
    return None if upheld else "that point was already accepted"


def _refuse_ruling(evaluation: EvaluationState, event: events.Ruled) -> None:
    earlier = evaluation.rulings.get(event.point)
    if earlier and (why_not := why_not_rule_again(earlier[1].upheld, event.upheld)):
        raise NotAllowed(why_not)
    is_listed = event.covers == listed_by(evaluation, event.point)
    NotAllowed.unless(is_listed, "a ruling applies only to the TRIALs that its open point lists")


def refuse_own_overruling(evaluation: EvaluationState, name: str) -> None:
    """Refuses an authoriser who overruled the TOE as its OPERATOR.

    Authorising would make them an insider, and so change what the report says.
    """
    doubts = evaluation.doubts
    overrulings = chain(*doubts.overrulings.values(), doubts.overruled_exploration.values())
    has_overruled = any(is_same_name(name, who) for each in overrulings for who in each.names)
    NotAllowed.unless(
        evaluation.acts.is_insider(name) or not has_overruled,
        f"{name} overruled the TOE as its OPERATOR; another evaluator must authorise the report",
    )


def _is_anything_due(evaluation: EvaluationState, event: events.Skipped) -> bool:
    if technology := evaluation.technology.get(event.test or ""):
        return not (technology.is_finished or event.subjects)
    return _is_awaited(evaluation, event) or any(
        not event.subjects or subject in event.subjects
        for test, progress in evaluation.tests.items()
        if event.test in (None, test)
        for setting in progress.unfinished()
        if event.setting in (None, setting.setting.id)
        for subject in setting.subjects_due()
    )


def _is_awaited(evaluation: EvaluationState, event: events.Skipped) -> bool:
    """Whether it excuses someone from coming to enrol for the others' non-mated TRIALs."""
    return any(
        subject in progress.panel.seat_of
        and subject not in progress.excused
        and must_come_to_be_claimed(evaluation, subject)
        for test, progress in evaluation.tests.items()
        if event.test in (None, test)
        and progress.test.kind.claims_another
        and not progress.is_finished
        for subject in (() if event.setting else event.subjects)
    )
