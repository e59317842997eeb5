"""What changes who serves: a sitting's newcomers, recruits, consent, erasure and skips."""

from msgspec.structs import replace

from biorig.errors import NotAllowed
from biorig.method import events
from biorig.method.fold import doubts
from biorig.method.state.crew import eligible
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.vocabulary import Consent


def change_crew(evaluation: EvaluationState, event: events.CrewAmendment) -> None:
    """Applies an amendment to the crew or to the register of ARTEFACTs."""
    roster = evaluation.roster
    match event:
        case events.Recruited(crew=crew):
            is_new = not any(member.subject in roster.members for member in crew)
            NotAllowed.unless(is_new, "that SUBJECT is already in the crew")
            roster.add(crew)
            everybody, new = available(evaluation), {member.subject for member in crew}
            for progress in evaluation.tests.values():
                candidates = eligible(progress.test, everybody)
                progress.panel.add(member for member in candidates if member.subject in new)
            seats_changed(evaluation)
        case events.Grouped():
            _group(evaluation, event)
        case events.Consented():
            _consent(evaluation, event.person, event.consent)
        case events.Erased():
            _consent(evaluation, event.person, Consent.WITHDRAWN)
            roster.erased.add(event.person)
        case events.Registered():
            evaluation.register.record(event)


def _group(evaluation: EvaluationState, event: events.Grouped) -> None:
    roster = evaluation.roster
    judged = {quota.column: quota.groups for quota in evaluation.profile.judged_quotas()}
    for column, people in event.groups.items():
        for person, group in people.items():
            NotAllowed.unless(person in roster.rank, "that person is not in the crew")
            NotAllowed.unless(group in judged.get(column, ()), "no criterion judges that group")
            is_moved = roster.group_of(person, column) not in (None, group)
            NotAllowed.unless(not (is_moved and roster.begun), "the groups are frozen")
    for column, people in event.groups.items():
        roster.groups[column] = {
            group: roster.in_group(column, group).difference(people)
            | {person for person, own in people.items() if own == group}
            for group in judged.get(column, ())
        }


def seat_newcomers(evaluation: EvaluationState, started: events.Started) -> None:
    """Gives seats to the reserves who have come to a sitting.

    Only people without results swap, so nobody can be chosen for how they did.
    """
    roster, present = evaluation.roster, started.present or ()
    newcomers = [s for p in present if p not in roster.begun for s in roster.subjects[p]]
    if newcomers := list(filter(roster.consents, newcomers)):
        staying = roster.begun | set(present)
        for progress in evaluation.tests.values():
            # A top-up is for that SUBJECT. Journals of rules 1 may have unseated one.
            added = (s for each in progress.in_order for s in each.stand_ins)
            kept = staying | {roster.person[s] for s in added if started.rules > 1}
            for subject in newcomers:
                progress.panel.give_way(subject, kept)
        seats_changed(evaluation)


def seats_changed(evaluation: EvaluationState) -> None:
    """Brings what is due up to date with the seats, and notes any doubtful choice of a SUBJECT."""
    evaluation.plan_version += 1
    for progress in evaluation.tests.values():
        panel = progress.panel
        if progress.test.kind.claims_another:
            left = (m.person for m in panel.eligible.values() if not evaluation.is_out(m.subject))
            first = next(left, None)
            progress.is_stranded = all(person == first for person in left)
        progress.move_marks(evaluation.enrolments.enrolled)
        while panel.newly_seated:
            doubts.seated(evaluation, progress, panel.newly_seated.pop(0))
        if progress.test.by_group and not evaluation.table:
            doubts.reseated(evaluation, progress)


def available(evaluation: EvaluationState) -> list[events.Member]:
    """Returns the crew with its consent as it is now. An FTE counts as having left."""
    roster = evaluation.roster
    return [
        replace(m, consent=Consent.WITHDRAWN if evaluation.is_out(s) else roster.consent[m.person])
        for s, m in roster.members.items()
    ]


def skip(evaluation: EvaluationState, event: events.Skipped) -> None:
    """Leaves out what is still due of the TESTs, SETTINGs and SUBJECTs that it names."""
    if event.test in evaluation.technology:
        evaluation.technology[event.test].skipped = True
    tests = [each for id_, each in evaluation.tests.items() if event.test in (None, id_)]
    for progress in tests:
        settings = [each for id_, each in progress.settings.items() if event.setting in (None, id_)]
        if event.subjects and not event.setting:
            excuse(evaluation, progress, event.subjects)
            continue
        for setting in settings:
            for subject in event.subjects or list(setting.subjects_due()):
                if subject in progress.panel.seat_of and setting.block(subject).due:
                    _skip_block(evaluation, setting, subject)
                    if event.subjects:
                        progress.panel.close_seat(subject)
            setting.skipped |= not event.subjects
        for subject in progress.not_enrolled(evaluation.enrolments.enrolled):
            if not progress.is_due(subject):
                progress.excused.setdefault(subject, evaluation.seq + 1)
    seats_changed(evaluation)


def _skip_block(evaluation: EvaluationState, setting: SettingProgress, subject: str) -> None:
    with setting.changing(subject) as block:
        block.skip(evaluation.seq + 1)


def excuse(evaluation: EvaluationState, progress: TestProgress, subjects: tuple[str, ...]) -> None:
    """Lets these SUBJECTs off the rest of a TEST.

    A reserve steps in only for someone without results. For others it takes a top-up.
    """
    panel, has_begun = progress.panel, evaluation.roster.has_begun
    for subject in subjects:
        progress.excused.setdefault(subject, evaluation.seq + 1)
    idle = []
    for subject in filter(has_begun, subjects):
        settings = progress.settings.values() if subject in panel.seat_of else ()
        for setting in settings:
            _skip_block(evaluation, setting, subject)
        if not any(setting.block(subject).trials for setting in settings):
            idle.append(subject)
    panel.leave(idle, replaced=False)
    panel.leave([subject for subject in subjects if not has_begun(subject)], replaced=True)


def _consent(evaluation: EvaluationState, person: str, consent: Consent) -> None:
    roster = evaluation.roster
    NotAllowed.unless(person in roster.consent, "that person is not in the crew")
    had_left = roster.consent[person] is Consent.WITHDRAWN
    NotAllowed.unless(not had_left or consent is Consent.WITHDRAWN, "a withdrawal is final")
    roster.consent[person] = consent
    if consent is Consent.WITHDRAWN:
        evaluation.illustrations.forget(person)
        for subject in roster.subjects[person]:
            evaluation.enrolments.disown(subject)
        for progress in evaluation.tests.values():
            excuse(evaluation, progress, tuple(roster.subjects[person]))
        seats_changed(evaluation)
