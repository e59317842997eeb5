"""What comes next: Phase 2 before Phase 3 (5.2), nested TEST, SETTING, SUBJECT (7.1)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, groupby, islice
from typing import Literal, NamedTuple

from biorig.method.events import Member, Place
from biorig.method.state.claimed_references import has_gone, needed_next
from biorig.method.state.evaluation import Attendance, EvaluationState
from biorig.method.state.interleaving import bona_fide_due, is_in_a_run, waits_for_attacks
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.vocabulary import Nesting, Role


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

    what: Literal["person", "consent", "artefact", "time", "enrolment", "another_person", "attacks"]
    until: datetime | None = None


Step = Place | Removal | Measurement | Computation


class _Candidate(NamedTuple):
    test: str
    turn: int
    step: Step


@dataclass
class _Cursor:
    """Where work was last found in a range of SETTINGs."""

    at: int = 0  # among the seats, or among those who have come
    first_due: dict[str, int] = field(default_factory=dict)  # each SUBJECT's first open SETTING


class Planner:
    """Says what is due next in an evaluation, as its state moves on.

    It goes on from the last person whom it found, so that those who wait are passed only once.
    """

    def __init__(self, evaluation: EvaluationState) -> None:
        self._evaluation = evaluation
        self._version = evaluation.plan_version  # for which the cursors hold
        self._cursors: dict[tuple[str, int], _Cursor] = defaultdict(_Cursor)

    def next_step(self, now: datetime) -> Step | None:
        """Returns the step that is due, or None if those who are present can do nothing now."""
        evaluation, enrolments = self._evaluation, self._evaluation.enrolments
        if due := enrolments.strays or enrolments.unwanted:
            return Removal(due[0])
        if evaluation.has_ended:
            return Removal(next(iter(enrolments.held.values()))) if enrolments.held else None
        return self._go_on(now) or self._begin_block(now) or self._computation()

    def _go_on(self, now: datetime) -> Step | None:
        """Returns the next step of the block that has begun."""
        if not (evaluation := self._evaluation).current_block:
            return None
        test, name, subject = evaluation.current_block
        progress = evaluation.tests[test]
        setting = progress.settings[name]
        if (plan := progress.test.interleave) and not setting.block(subject).due:
            progress = evaluation.tests[plan.test]  # the rest of it follows their last attack
            setting = progress.in_order[0]
        if subject not in progress.panel.seat_of or not setting.block(subject).due:
            return None
        step = step_in_block(evaluation, evaluation.attendance, progress, setting, subject, now)
        return None if isinstance(step, Wait) else step

    def _begin_block(self, now: datetime) -> Step | None:
        evaluation = self._evaluation
        if self._version != evaluation.plan_version:
            self._version = evaluation.plan_version
            self._cursors.clear()
        found = [self._first_in(progress, now) for progress in _open_tests(evaluation)]
        candidates = [candidate for candidate in found if candidate]
        if evaluation.nesting is not Nesting.SUBJECT_FIRST:  # Phase 2 first, where they overlap
            del candidates[1:]
        return min(candidates, key=lambda each: each.turn).step if candidates else None

    def _first_in(self, progress: TestProgress, now: datetime) -> _Candidate | None:
        """Returns a TEST's first step, for the first person in line who can take one."""
        evaluation, test = self._evaluation, progress.test.id
        attendance, is_standard = evaluation.attendance, evaluation.nesting is Nesting.STANDARD
        end = progress.first_setting + 1 if is_standard else len(progress.in_order)
        cursor, first = self._cursors[test, end], 0
        line: Sequence[Member | None] = attendance.members
        if attendance.present is None:
            line = progress.panel.seats
            first = progress.in_order[progress.first_setting].first_seat if is_standard else 0
        start = max(cursor.at, first)
        places = chain(range(start, len(line)), range(first, start))
        members = ((at, member) for at in places if (member := line[at]))
        for person, group in groupby(members, lambda each: each[1].person):
            theirs = [(at, m.subject) for at, m in group if m.subject in progress.panel.seat_of]
            steps = (self._first_of(subject, progress, cursor, end, now) for _, subject in theirs)
            if found := min(filter(None, steps), key=lambda each: each[0], default=None):
                cursor.at = theirs[0][0]
                turn = (attendance.present or evaluation.roster.rank)[person]
                return _Candidate(test, turn, found[1])
        return None

    def _first_of(
        self, subject: str, progress: TestProgress, cursor: _Cursor, end: int, now: datetime
    ) -> tuple[int, Step] | None:
        """Returns a SUBJECT's first step in the SETTINGs before `end`, and in which one it is."""
        evaluation = self._evaluation
        first = max(cursor.first_due.get(subject, 0), progress.first_setting)
        for at in range(first, end):
            setting = progress.in_order[at]
            if not setting.block(subject).due:
                if at == first:
                    cursor.first_due[subject] = first = at + 1
                continue
            step = step_in_block(evaluation, evaluation.attendance, progress, setting, subject, now)
            if not isinstance(step, Wait):
                return at, step
            is_own_delay = step.until and not progress.test.kind.claims_another
            if step.what in ("consent", "person") or is_own_delay:
                break  # it is the same in every SETTING
        return None

    def _computation(self) -> Computation | None:
        """Returns a technology TEST that can run: never while named people are kept waiting."""
        evaluation = self._evaluation
        if evaluation.attendance.present is not None:
            return None
        for progress in evaluation.technology.values():
            source = progress.test.samples_of
            if not progress.is_finished and (not source or evaluation.tests[source].is_finished):
                return Computation(progress.test.id)
        return None


def open_settings(evaluation: EvaluationState) -> Iterator[tuple[TestProgress, SettingProgress]]:
    """Yields the SETTINGs in which the order lets a block begin."""
    at_once = 1 if evaluation.nesting is Nesting.STANDARD else None
    for progress in _open_tests(evaluation):
        for setting in islice(progress.unfinished(), at_once):
            yield progress, setting


def _open_tests(evaluation: EvaluationState) -> Iterator[TestProgress]:
    """Yields the TESTs that may go on. One that is interleaved holds up no other, and is last."""
    unfinished = [progress for progress in evaluation.tests.values() if not progress.is_finished]
    interleaved = [each for each in unfinished if evaluation.profile.interleaved_in(each.test.id)]
    yield from _in_turn(evaluation, (each for each in unfinished if each not in interleaved))
    yield from interleaved


def _in_turn(
    evaluation: EvaluationState, unfinished: Iterator[TestProgress]
) -> Iterator[TestProgress]:
    at_once = None if evaluation.nesting is Nesting.SUBJECT_FIRST else 1
    for phase, tests in groupby(unfinished, lambda progress: progress.test.kind.phase):
        if phase.is_attack and not (evaluation.is_computed or evaluation.overlap_phases):
            return
        yield from islice(tests, at_once)
        if not evaluation.overlap_phases:
            return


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
    if waits_for_attacks(evaluation, test.id, subject):
        return Wait("attacks")
    block, setting_id = setting.block(subject), setting.setting.id
    assert block.due
    needed, claim = subject, None
    if test.kind.claims_another:
        newcomer = _newcomer(evaluation, attendance, progress)
        if not (claim := newcomer or needed_next(evaluation, progress, setting, subject)):
            return Wait("another_person")
        if not _can_be_claimed(evaluation, attendance, claim):
            return Wait("enrolment")
        needed = claim
    place = Place(test.id, setting_id, subject, *block.due, claim)

    if test.kind.needs_reference and needed not in enrolments.held:
        if evaluation.created.traits.holds_one and enrolments.held:
            # A reference that cannot be used yet must not push out one that can.
            oldest = next(iter(enrolments.held.values()))
            return _lacks_artefact(evaluation, place) or Removal(oldest)
        return Place(test.id, setting_id, needed, Role.ENROLMENT, *enrolments.due(needed))
    if test.min_hours_after_enrolment and now < (usable := evaluation.usable_from(test.id, needed)):
        return Wait("time", usable)
    return _lacks_artefact(evaluation, place) or _prepared(evaluation, attendance, progress, place)


def _prepared(
    evaluation: EvaluationState, attendance: Attendance, progress: TestProgress, place: Place
) -> Step:
    """Returns this ATTEMPT, or the practice, measurement or bona fide TRIAL that comes first."""
    subject, setting = place.subject, progress.settings[place.setting]
    key = place.test, place.setting, subject
    if (
        attendance.practice
        and place.attempt == 1
        and attendance.practised[subject] < attendance.practice
        and (subject in evaluation.enrolments.held or not progress.test.kind.needs_reference)
        # Or it would take the reject of a TOE that is strict after attacks, in a TRIAL's place.
        and not is_in_a_run(evaluation, place)
    ):
        return Place(*key, Role.PRACTICE, setting.block(subject).practised + 1, 1)
    if setting.setting.conditions and attendance.measured != key:
        return Measurement(place)
    return bona_fide_due(evaluation, progress, place) or place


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
        is_here = _can_be_claimed(evaluation, attendance, subject)
        if is_here and not has_gone(evaluation, progress, subject):
            return subject
    return None


def _can_be_claimed(evaluation: EvaluationState, attendance: Attendance, subject: str) -> bool:
    """Whether its reference is on the TOE, or it can enrol now."""
    is_present = attendance.has(evaluation.roster.person[subject])
    is_there = is_present or subject in evaluation.enrolments.held
    return is_there and evaluation.roster.consents(subject)
