"""What each amendment does to the state. Who may make it is a matter for `authority`."""

from biorig.errors import NotAllowed
from biorig.method import events
from biorig.method.fold import crew, doubts, exploration
from biorig.method.fold.attempts import count_void
from biorig.method.profile.profile import Profile
from biorig.method.profile.revision import loosenings
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.imported_block import ImportedBlock
from biorig.method.state.interleaved_block import InterleavedBlock
from biorig.method.state.progress import TestProgress
from biorig.method.state.technology import TechnologyProgress
from biorig.method.state.trial import ruled
from biorig.method.vocabulary import Outcome, Role, State

# These judge TRIALs that were made, and make nothing due, so an ATTEMPT may be in hand.
RULINGS = events.Ruled | events.Reviewed


def amend(evaluation: EvaluationState, event: events.AnyAmendment) -> None:
    """Applies an amendment, or raises NotAllowed and changes nothing."""
    NotAllowed.unless(not evaluation.intent or isinstance(event, RULINGS), "an ATTEMPT is in hand")
    match event:
        case events.Reviewed():  # first, since there may be one for each TRIAL
            _review(evaluation, event)
            return
        case events.Withdrawn():
            _withdraw(evaluation, event.seq, event.attempt)
            evaluation.acts.amend(event.seq, event)  # its VOID is the withdrawer's doing
        case events.Skipped():
            crew.skip(evaluation, event)
        case events.ToppedUp():
            _top_up(evaluation, event)
        case events.Ruled():
            _rule(evaluation, event)
        case events.WorkLogged() | events.WorkTakenBack():
            exploration.change_work(evaluation, event)
        case events.Revised():
            _revise(evaluation, Profile.model_validate(event.profile))
            evaluation.technology_setup = event.technology_setup | evaluation.technology_setup
        case events.Reordered():
            evaluation.nesting, evaluation.overlap_phases = event.nesting, event.overlap_phases
        case events.Described() | events.Restored() | events.Struck() | events.Issued():
            _change_record(evaluation, event)
        case _:
            crew.change_crew(evaluation, event)
    evaluation.acts.amend(evaluation.seq + 1, event)
    evaluation.cut_short = None  # no stop has followed that VOID
    evaluation.acts.amendments.append((evaluation.seq + 1, event))
    _plan_again(evaluation)


def _plan_again(evaluation: EvaluationState) -> None:
    evaluation.plan_version += 1
    for progress in evaluation.tests.values():
        progress.move_marks(evaluation.enrolments.enrolled)
    if evaluation.state is State.FINISHED and not evaluation.is_complete:
        evaluation.state, evaluation.state_reason = State.PAUSED, "an amendment made TRIALs due"
        evaluation.state_seq = None


def refuse_withdrawal(evaluation: EvaluationState, seq: int, attempt: events.Attempt) -> None:
    """Raises NotAllowed if nobody can withdraw that ATTEMPT. It changes nothing."""
    place = attempt.place
    NotAllowed.unless(attempt.outcome is not Outcome.VOID, "it is already VOID")
    NotAllowed.unless(
        place.role is not Role.PRACTICE, "practice never counts, so it needs no withdrawing"
    )
    if place.role is Role.ENROLMENT:
        is_last = evaluation.enrolments.last.get(place.subject) == (seq, attempt)
        NotAllowed.unless(is_last, "only a SUBJECT's last try at enrolling can be withdrawn")
        return
    progress = evaluation.tests.get(place.test)
    setting = progress.settings.get(place.setting) if progress else None
    blocks = setting and (setting.explored if place.role is Role.EXPLORATION else setting).blocks
    if not blocks or not (block := blocks.get(place.subject)):
        raise NotAllowed("it is no ATTEMPT of this evaluation")
    if why_not := block.why_not_withdraw(seq, attempt):
        raise NotAllowed(why_not)


def _withdraw(evaluation: EvaluationState, seq: int, attempt: events.Attempt) -> None:
    refuse_withdrawal(evaluation, seq, attempt)
    place = attempt.place
    if place.role is Role.ENROLMENT:
        _withdraw_enrolment(evaluation, seq, attempt)
        return
    if place.role is Role.EXPLORATION:
        with evaluation.setting(place).exploring(place.subject) as block:
            block.withdraw(place.trial)
    else:
        _withdraw_from_block(evaluation, seq, attempt)
    evaluation.tests[place.test].withdrawn += 1
    evaluation.register.count(attempt, evaluation.tests[place.test].test, -1)
    count_void(evaluation, seq, attempt)
    evaluation.reviews.withdraw(seq)


def _withdraw_from_block(evaluation: EvaluationState, seq: int, attempt: events.Attempt) -> None:
    place = attempt.place
    progress, block = evaluation.tests[place.test], evaluation.block(place)
    setting = progress.settings[place.setting]
    if place.role is Role.TRIAL:
        doubts.withdrawn(evaluation, attempt, block.trial(place.trial))
    with setting.changing(place.subject):
        if evaluation.is_out(place.subject) or block.skipped:
            block.skip(evaluation.seq + 1)  # it cannot be made again
        block.withdraw(seq, attempt)
    if place.among and attempt.outcome is Outcome.MATCH:
        _unvouch(evaluation, seq, *place.among, place.subject)
    if place.role is Role.TRIAL and not block.trial(place.trial).ruling:
        evaluation.reviews.forget_ruling(place)
    _samples_changed(evaluation, place.test)
    progress.reopen(place.subject)


def _unvouch(evaluation: EvaluationState, seq: int, test: str, name: str, subject: str) -> None:
    """Takes a withdrawn bona fide ATTEMPT from the attacks whose control it was."""
    progress = evaluation.tests[test]
    with progress.settings[name].changing(subject) as block:
        assert isinstance(block, InterleavedBlock | ImportedBlock)
        if evaluation.is_out(subject):
            block.skip(evaluation.seq + 1)
        block.unvouch(seq)
    progress.reopen(subject)


def _withdraw_enrolment(evaluation: EvaluationState, seq: int, attempt: events.Attempt) -> None:
    enrolments, subject = evaluation.enrolments, attempt.place.subject
    had_failed = subject in enrolments.failed
    enrolments.withdraw(subject)
    doubts.enrolment_withdrawn(evaluation, subject)
    count_void(evaluation, seq, attempt)
    for progress in evaluation.tests.values():
        panel = progress.panel
        if subject in panel.failed_to_enrol:
            panel.failed_to_enrol.remove(subject)
        if had_failed and subject in panel.eligible and not evaluation.is_out(subject):
            panel.add([panel.eligible[subject]])
        progress.reopen(subject)
    crew.seats_changed(evaluation)


def _top_up(evaluation: EvaluationState, event: events.ToppedUp) -> None:
    if not (progress := evaluation.tests.get(event.test)):
        raise NotAllowed("there is no such TEST")
    for extra in event.extra:
        NotAllowed.unless(extra.setting in progress.settings, "there is no such SETTING")
        subject = extra.subject
        may_serve = subject in progress.panel.eligible and not evaluation.is_out(subject)
        NotAllowed.unless(may_serve and extra.trials > 0, "that SUBJECT cannot serve in this TEST")
    for extra in event.extra:
        progress.panel.seat_for_top_up(extra.subject)
        progress.settings[extra.setting].top_up(evaluation.seq + 1, extra.subject, extra.trials)
        progress.excused.pop(extra.subject, None)
        progress.reopen(extra.subject)
    progress.top_ups[evaluation.seq + 1] = sum(extra.trials for extra in event.extra)
    crew.seats_changed(evaluation)
    _samples_changed(evaluation, event.test)


def _revise(evaluation: EvaluationState, profile: Profile) -> None:
    if loosening := next(loosenings(evaluation.profile, profile), None):
        raise NotAllowed(loosening)
    known, members = evaluation.tests, crew.available(evaluation)
    was, evaluation.profile = evaluation.profile, profile
    within = {test.id for test in was.test if was.within_potential(test)}
    evaluation.tests = {}
    for test in profile.run_order:
        progress = known.get(test.id) or TestProgress(test, members, profile.operator)
        progress.revise(test)
        if test.id in within and not profile.within_potential(test):
            evaluation.doubts.rated_beyond[test.id] = evaluation.seq + 1
        gone = tuple(filter(evaluation.roster.has_left, progress.panel.seat_of))
        crew.excuse(evaluation, progress, gone)
        evaluation.tests[test.id] = progress
    evaluation.clocks.revise(profile)
    for added in profile.technology_test:
        evaluation.technology.setdefault(added.id, TechnologyProgress(added))
    crew.seats_changed(evaluation)


def _change_record(evaluation: EvaluationState, event: events.RecordAmendment) -> None:
    if isinstance(event, events.Restored):
        evaluation.doubts.restorings.append(evaluation.seq + 1)
    elif isinstance(event, events.Described):
        is_latest = evaluation.described.get(event.table) == event.replaces
        NotAllowed.unless(is_latest, f"a colleague has just changed the {event.table}; look again")
        evaluation.described[event.table] = event.annex


def _samples_changed(evaluation: EvaluationState, test: str) -> None:
    """Makes the technology TESTs on that TEST's samples count again."""
    for progress in evaluation.technology.values():
        if progress.test.samples_of == test:
            progress.counted = None


def _rule(evaluation: EvaluationState, event: events.Ruled) -> None:
    """Records an evaluator's ruling. Only some points change a count when they are upheld."""
    evaluation.rulings[event.point] = evaluation.seq + 1, event
    evaluation.doubts.last_finding = evaluation.seq + 1
    if not event.upheld:
        return
    exploration.uphold(evaluation, event.point)
    for seq, attempt in evaluation.void_attacks.items():
        if event.point == void_attack_id(seq):  # nobody knows how a VOID would have ended
            unanswered = attempt.outcome in (Outcome.VOID, Outcome.ERROR)
            _uphold(evaluation, seq, attempt.place, unanswered)
    for seq, place in evaluation.unasked.places.items():
        if event.point == unasked_accept_id(seq):
            _uphold(evaluation, seq, place, unanswered=False)
    for test, progress in evaluation.tests.items():
        for name, setting in progress.settings.items():
            if event.point == only_errors_id(test, name, len(setting.top_ups)):
                for subject in setting.blocks:
                    with setting.changing(subject) as block:
                        block.discount()


def _uphold(evaluation: EvaluationState, seq: int, place: events.Place, unanswered: bool) -> None:
    with evaluation.changing(place) as block:
        block.uphold(place.trial, unanswered)
    doubts.attack_worked(evaluation, seq, place)


def void_attack_id(seq: int) -> str:
    return f"void_attack:{seq}"


def unasked_accept_id(seq: int) -> str:
    return f"unasked_accept:{seq}"


def only_errors_id(test: str, setting: str, top_ups: int) -> str:
    """Returns that point's id, which changes with each top-up since the question does."""
    return f"only_errors:{test}:{setting}" + (f":{top_ups}" if top_ups else "")


def _review(evaluation: EvaluationState, event: events.Reviewed) -> None:
    """Records an OPERATOR's ruling as the result of its TRIAL."""
    reviews = evaluation.reviews
    if not evaluation.is_waiting(event.seq):
        raise NotAllowed(reviews.why_not_waiting(event.seq))
    place = reviews.decisions[event.seq].place
    with evaluation.changing(place) as block:
        block.put(place.trial, trial := ruled(block.trial(place.trial), event.ruling))
    evaluation.doubts.last_finding = evaluation.seq + 1
    doubts.reviewed(evaluation, event, place, trial)
    reviews.rule(event.seq, event.operator, event.ruling, at=evaluation.seq + 1)
