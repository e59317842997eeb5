"""What each amendment does to the state. Who may make it is a matter for `authority`."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.errors import NotAllowed
from harness.method import events
from harness.method.panel import eligible
from harness.method.profile import Profile
from harness.method.progress import SettingProgress, TestProgress
from harness.method.revision import loosenings
from harness.method.technology.progress import TechnologyProgress
from harness.method.trial import ruled
from harness.method.words import Consent, Outcome, Role, State

if TYPE_CHECKING:
    from harness.method.evaluation import Evaluation

# These judge TRIALs that were made, and make nothing due, so an ATTEMPT may be in hand.
RULINGS = events.Ruled | events.Reviewed


def apply(evaluation: "Evaluation", event: events.AnyAmendment) -> None:
    """Raises NotAllowed before it has changed anything."""
    NotAllowed.unless(not evaluation.intent or isinstance(event, RULINGS), "an ATTEMPT is in hand")
    match event:
        case events.Reviewed():  # first, since there may be one for each TRIAL
            _review(evaluation, event)
        case events.Withdrawn():
            _withdraw(evaluation, event.seq, event.attempt)
        case events.Skipped():
            _skip(evaluation, event)
        case events.ToppedUp():
            _top_up(evaluation, event)
        case events.Ruled():
            _rule(evaluation, event)
        case events.Revised():
            _revise(evaluation, Profile.model_validate(event.profile))
            evaluation.workshop = event.workshop | evaluation.workshop
        case events.Reordered():
            evaluation.nesting, evaluation.overlap_phases = event.nesting, event.overlap_phases
        case _:
            _change_crew(evaluation, event)
    evaluation.sitting.cursors.clear()
    if evaluation.state is State.FINISHED and not evaluation.is_complete:
        evaluation.state, evaluation.state_reason = State.PAUSED, "an amendment made TRIALs due"


def _change_crew(evaluation: "Evaluation", event: events.AnyAmendment) -> None:
    roster = evaluation.roster
    match event:
        case events.Recruited(crew=crew):
            is_new = not any(member.subject in roster.members for member in crew)
            NotAllowed.unless(is_new, "that SUBJECT is already in the crew")
            roster.add(crew)
            everybody, new = available(evaluation), {member.subject for member in crew}
            for progress in evaluation.tests.values():
                progress.panel.add(
                    m for m in eligible(progress.test, everybody) if m.subject in new
                )
            evaluation.seats_changed()
        case events.Consented():
            _consent(evaluation, event.person, event.consent)
        case events.Erased():
            _consent(evaluation, event.person, Consent.WITHDRAWN)
            roster.erased.add(event.person)
        case events.Registered():
            evaluation.register.add(event.artefacts)


def available(evaluation: "Evaluation") -> list[events.Member]:
    """The crew with its consent as it is now. Those who could not enrol count as having left."""
    roster = evaluation.roster
    return [
        replace(m, consent=Consent.WITHDRAWN if evaluation.is_out(s) else roster.consent[m.person])
        for s, m in roster.members.items()
    ]


def _withdraw(evaluation: "Evaluation", seq: int, attempt: events.Attempt) -> None:
    place = attempt.place
    NotAllowed.unless(attempt.outcome is not Outcome.VOID, "it is already VOID")
    NotAllowed.unless(place.role is not Role.PRACTICE, "practice counts for nothing as it is")
    if place.role is Role.ENROLMENT:
        _withdraw_enrolment(evaluation, seq, attempt)
        return
    progress = evaluation.tests.get(place.test)
    setting = progress.settings.get(place.setting) if progress else None
    if not progress or not setting or not (block := setting.blocks.get(place.subject)):
        raise NotAllowed("it is no ATTEMPT of this evaluation")
    if why_not := block.why_not_withdraw(seq, attempt):
        raise NotAllowed(why_not)
    with setting.changing(place.subject):
        if evaluation.is_out(place.subject):
            block.skip()  # it cannot be made again
        block.withdraw(seq, attempt)
    if place.role is Role.TRIAL and not block.trial(place.trial).ruling:
        evaluation.reviews.forget_ruling(place)
    _count_samples_again(evaluation, place.test)
    progress.withdrawn += 1
    progress.reopen(place.subject)
    evaluation.count_void(seq, attempt)
    evaluation.reviews.withdraw(seq)


def _count_samples_again(evaluation: "Evaluation", test: str) -> None:
    for progress in evaluation.technology.values():
        if progress.test.samples_of == test:
            progress.counted = None


def _withdraw_enrolment(evaluation: "Evaluation", seq: int, attempt: events.Attempt) -> None:
    enrolments, subject = evaluation.enrolments, attempt.place.subject
    is_last = enrolments.last.get(subject) == (seq, attempt)
    NotAllowed.unless(is_last, "only a SUBJECT's last try at enrolling can be withdrawn")
    had_failed = subject in enrolments.failed
    enrolments.withdraw(subject)
    evaluation.count_void(seq, attempt)
    for progress in evaluation.tests.values():
        panel = progress.panel
        if subject in panel.failed_to_enrol:
            panel.failed_to_enrol.remove(subject)
        if had_failed and subject in panel.eligible and not evaluation.is_out(subject):
            panel.add([panel.eligible[subject]])
        progress.reopen(subject)
    evaluation.seats_changed()


def _skip(evaluation: "Evaluation", event: events.Skipped) -> None:
    if event.test in evaluation.technology:
        evaluation.technology[event.test].skipped = True
    tests = [each for id_, each in evaluation.tests.items() if event.test in (None, id_)]
    for progress in tests:
        settings = [each for id_, each in progress.settings.items() if event.setting in (None, id_)]
        if event.subjects and not event.setting:
            _excuse(evaluation, progress, event.subjects)
            continue
        for setting in settings:
            for subject in event.subjects or list(setting.subjects_due()):
                if subject in progress.panel.seat_of and setting.block(subject).due:
                    _skip_block(setting, subject)
                    if event.subjects:
                        progress.panel.close_seat(subject)
            setting.skipped |= not event.subjects
    evaluation.seats_changed()


def _skip_block(setting: SettingProgress, subject: str) -> None:
    with setting.changing(subject) as block:
        block.skip()


def _excuse(evaluation: "Evaluation", progress: TestProgress, subjects: tuple[str, ...]) -> None:
    """A reserve steps in only for someone without results. For others it takes a top-up."""
    panel, has_begun = progress.panel, evaluation.roster.has_begun
    idle = []
    for subject in filter(has_begun, subjects):
        settings = progress.settings.values() if subject in panel.seat_of else ()
        for setting in settings:
            _skip_block(setting, subject)
        if not any(setting.block(subject).trials for setting in settings):
            idle.append(subject)
    panel.leave(idle, replaced=False)
    panel.leave([subject for subject in subjects if not has_begun(subject)], replaced=True)


def _consent(evaluation: "Evaluation", person: str, consent: Consent) -> None:
    roster = evaluation.roster
    NotAllowed.unless(person in roster.consent, "that person is not in the crew")
    had_left = roster.consent[person] is Consent.WITHDRAWN
    NotAllowed.unless(not had_left or consent is Consent.WITHDRAWN, "a withdrawal is final")
    roster.consent[person] = consent
    if consent is Consent.WITHDRAWN:
        for subject in roster.subjects[person]:
            evaluation.enrolments.disown(subject)
        for progress in evaluation.tests.values():
            _excuse(evaluation, progress, tuple(roster.subjects[person]))
        evaluation.seats_changed()


def _top_up(evaluation: "Evaluation", event: events.ToppedUp) -> None:
    if not (progress := evaluation.tests.get(event.test)):
        raise NotAllowed("there is no such TEST")
    for extra in event.extra:
        NotAllowed.unless(extra.setting in progress.settings, "there is no such SETTING")
        may_serve = extra.subject in progress.panel.eligible and not evaluation.is_out(
            extra.subject
        )
        NotAllowed.unless(may_serve and extra.trials > 0, "that SUBJECT cannot serve in this TEST")
    for extra in event.extra:
        setting = progress.settings[extra.setting]
        progress.panel.seat_for_top_up(extra.subject)
        with setting.changing(extra.subject) as block:
            block.top_up(extra.trials)
        setting.top_ups += 1
        progress.reopen(extra.subject)
    progress.top_ups[evaluation.seq + 1] = sum(extra.trials for extra in event.extra)
    _count_samples_again(evaluation, event.test)


def _rule(evaluation: "Evaluation", event: events.Ruled) -> None:
    """The other kinds of point, if upheld, fail the product and change no count."""
    evaluation.rulings[event.point] = event
    if not event.upheld:
        return
    doubted = {void_attack_id(seq): place for seq, place in evaluation.void_attacks.items()}
    doubted |= {unasked_accept_id(seq): place for seq, place in evaluation.unasked.places.items()}
    if place := doubted.get(event.point):
        setting = evaluation.tests[place.test].settings[place.setting]
        with setting.changing(place.subject) as block:
            block.uphold(place)
    for test, progress in evaluation.tests.items():
        for name, setting in progress.settings.items():
            if event.point == only_errors_id(test, name, setting.top_ups):
                for subject in setting.blocks:
                    with setting.changing(subject) as block:
                        block.discount()


def void_attack_id(seq: int) -> str:
    return f"void_attack:{seq}"


def unasked_accept_id(seq: int) -> str:
    return f"unasked_accept:{seq}"


def only_errors_id(test: str, setting: str, top_ups: int) -> str:
    """After a top-up, the question is a new one."""
    return f"only_errors:{test}:{setting}" + (f":{top_ups}" if top_ups else "")


def _review(evaluation: "Evaluation", event: events.Reviewed) -> None:
    reviews = evaluation.reviews
    if not (attempt := reviews.decisions.get(event.seq)):
        raise NotAllowed("that case is not in the queue; its ATTEMPT may have been withdrawn")
    place = attempt.place
    progress = evaluation.tests[place.test]
    setting = progress.settings[place.setting]
    trial = setting.block(place.subject).trial(place.trial)
    is_waiting = progress.rules.read(trial).pending and reviews.is_case(event.seq)
    NotAllowed.unless(is_waiting, "that case is not waiting for a ruling")
    with setting.changing(place.subject) as block:
        block.put(place.trial, ruled(trial, event.ruling))
    reviews.rule(event.seq, event.operator, event.ruling)


def _revise(evaluation: "Evaluation", profile: Profile) -> None:
    if loosening := next(loosenings(evaluation.profile, profile), None):
        raise NotAllowed(loosening)
    known, crew = evaluation.tests, available(evaluation)
    evaluation.profile, evaluation.tests = profile, {}
    for test in profile.run_order:
        progress = known.get(test.id) or TestProgress(test, crew, profile.operator)
        progress.revise(test)
        _excuse(
            evaluation, progress, tuple(filter(evaluation.roster.has_left, progress.panel.seat_of))
        )
        evaluation.tests[test.id] = progress
    for added in profile.technology_test:
        evaluation.technology.setdefault(added.id, TechnologyProgress(added))
    evaluation.seats_changed()
