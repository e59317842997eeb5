"""The state of an evaluation: its events, folded one by one."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from biorig.errors import NotAllowed, UnsoundJournal
from biorig.method import events
from biorig.method.events import Attempt, Event, Place
from biorig.method.fold import amendments, attempts, doubts
from biorig.method.profile.profile import Profile
from biorig.method.state.artefacts import Register
from biorig.method.state.attendance import Attendance, BlockKey
from biorig.method.state.block import Block
from biorig.method.state.crew import Roster
from biorig.method.state.doubts import Doubts
from biorig.method.state.enrolments import Enrolments
from biorig.method.state.progress import TestProgress
from biorig.method.state.reviews import Reviews
from biorig.method.state.technology_progress import TechnologyProgress
from biorig.method.status import Act, plain_name
from biorig.method.vocabulary import NEEDS_PAD_RESULT, Nesting, Outcome, Role, Staff, State


class UnaskedAccepts:
    def __init__(self) -> None:
        self.places: dict[int, Place] = {}  # by the seq of the event that tells of one
        self.turned_away: Place | None = None  # the last presentation, if an impostor's that failed
        self.one_is_explained = False  # the last one was accepted, or nobody knows

    def presented(self, attempt: Attempt, by_impostor: bool) -> None:
        accepted = attempt.outcome is Outcome.MATCH or attempt.false_match
        decided = attempt.outcome is not Outcome.VOID
        self.turned_away = attempt.place if by_impostor and decided and not accepted else None
        self.one_is_explained = (accepted or not decided) and not attempt.reference

    def record(self, seq: int, place: Place) -> None:
        self.places[seq], self.turned_away = place, None


class Acts:
    def __init__(self) -> None:
        self._sittings: list[tuple[int, Act]] = []
        self._amendments: dict[int, Act] = {}
        self._insiders: set[str] = set()

    def start(self, seq: int, by: events.Actor) -> None:
        self._sittings.append((seq, Act(by.name, by.role, not by.checked)))
        self._insiders.add(plain_name(by.name))

    def amend(self, seq: int, event: events.Amendment) -> None:
        by = event.by
        self._amendments[seq] = Act(by.name, by.role, not by.checked, events.cause_of(event.reason))
        if by.role is Staff.EVALUATOR:
            self._insiders.add(plain_name(by.name))

    def is_insider(self, name: str) -> bool:
        """Whether they have run a sitting or acted as an evaluator, at any time."""
        return plain_name(name) in self._insiders

    def behind(self, seqs: Iterable[int]) -> list[Act]:
        """Returns who made these amendments, or ran the sittings of these events, once each."""
        return list(dict.fromkeys(filter(None, map(self._behind, seqs))))

    def _behind(self, seq: int) -> Act | None:
        if act := self._amendments.get(seq):
            return act
        sitting = bisect_right(self._sittings, seq, key=lambda each: each[0])
        return self._sittings[sitting - 1][1] if sitting else None


_TRIAL = Role.TRIAL  # asked of each ATTEMPT, and Python 3.11 is slow to look an enum's member up


class EvaluationState:
    def __init__(self, created: events.Created) -> None:
        self.created = created
        self.take_profile(profile := Profile.model_validate(created.profile))
        self.first_profile = profile  # before any revision
        self.roster = Roster(created.crew)
        self.tests = {
            test.id: TestProgress(test, created.crew, profile.operator)
            for test in profile.run_order
        }
        self.technology = {test.id: TechnologyProgress(test) for test in profile.technology_test}
        self.technology_setup = dict(created.technology_setup)
        self.enrolments = Enrolments()
        self.register = Register()
        self.reviews = Reviews()
        self.doubts = Doubts()
        self.acts = Acts()
        self.sitting = Attendance()
        self.nesting = Nesting.STANDARD
        self.overlap_phases = False
        self.seq = 1  # of the last event
        self.updated_at: datetime = created.at
        self.state = State.READY
        self.state_reason: str | None = None
        self.state_seq: int | None = None
        self.simulated = created.traits.simulated
        self.identity: dict[str, str] | None = None  # the TOE's, when it was first opened
        self.intent: events.Intent | None = None  # an ATTEMPT that has begun and not ended
        self.in_hand: BlockKey | None = None  # a block that has begun is finished first
        self.voids: Counter[Place] = Counter()  # at places that are still due
        self.void_attacks: dict[int, Place] = {}  # by seq: nobody knows if these got through
        self.unasked = UnaskedAccepts()
        self.rulings: dict[str, tuple[int, events.Ruled]] = {}  # by point, with their seq
        self.answered = 0  # presentations that the device decided or failed on, enrolment apart

    def take_profile(self, profile: Profile) -> None:
        self.profile = profile
        self.judges_pad = any(test.judges(*NEEDS_PAD_RESULT) for test in profile.test)

    @property
    def has_ended(self) -> bool:
        return self.state is State.FINISHED or self.state is State.ABORTED

    @property
    def is_complete(self) -> bool:
        scenario = all(progress.is_finished for progress in self.tests.values())
        return scenario and all(progress.is_finished for progress in self.technology.values())

    @property
    def trials_done(self) -> int:
        tallies = (progress.tally for progress in self.tests.values())
        return sum(tally.trials + tally.pending for tally in tallies)

    @property
    def trials_planned(self) -> int:
        return sum(each.test.required + sum(each.top_ups.values()) for each in self.tests.values())

    @property
    def suspect(self) -> Place | None:
        """The impostor presentation that an accept outside any ATTEMPT would now be put down to."""
        coming = self.intent.place if self.intent and self.is_impostor(self.intent.place) else None
        return self.unasked.turned_away or coming

    def is_impostor(self, place: Place) -> bool:
        return place.role is _TRIAL and self.tests[place.test].test.wants_reject

    def is_out(self, subject: str) -> bool:
        """For good: it could not enrol, or its person has left."""
        return subject in self.enrolments.failed or self.roster.has_left(subject)

    def block(self, place: Place) -> Block:
        return self.tests[place.test].settings[place.setting].block(place.subject)

    def ripe_at(self, test: str, subject: str) -> datetime:
        """When that SUBJECT's reference is old enough for the TEST."""
        hours = self.tests[test].test.min_hours_after_enrolment
        return self.enrolments.since[subject] + timedelta(hours=hours)

    def seats_changed(self) -> None:
        self.sitting.cursors.clear()
        for progress in self.tests.values():
            progress.seats_changed(self.is_out)
            while progress.panel.newly_seated:
                doubts.seated(self, progress, progress.panel.newly_seated.pop(0))

    def samples_changed(self, test: str) -> None:
        """The technology TESTs on that TEST's samples must count again."""
        for progress in self.technology.values():
            if progress.test.samples_of == test:
                progress.counted = None

    def apply(self, event: Event) -> None:
        """Takes the next event. One that the method does not allow here changes nothing."""
        try:
            if isinstance(event, Attempt):
                attempts.end(self, event)
            elif isinstance(event, events.Intent):
                attempts.begin(self, event)
            elif isinstance(event, events.Amendment):
                amendments.apply(self, event)
            elif isinstance(event, events.Prepared | events.Scored | events.Counted):
                self._advance_technology(event)
            elif isinstance(event, events.ClockSet):
                self.enrolments.clock_set(event.at, event.seconds)
            else:
                self._apply_other(event)
        except NotAllowed as refusal:
            raise UnsoundJournal(f"event {self.seq + 1} is not allowed: {refusal}") from refusal
        self.seq += 1
        self.updated_at = event.at

    def _advance_technology(self, event: events.Prepared | events.Scored | events.Counted) -> None:
        NotAllowed.unless(event.test in self.technology, "there is no such TEST")
        self.technology[event.test].apply(self.seq + 1, event)
        self.doubts.last_finding = self.seq + 1
        self.simulated |= isinstance(event, events.Prepared) and event.simulated

    def _apply_other(self, event: Event) -> None:
        match event:
            case events.Started():
                self._start(event)
            case events.Opened():
                self.simulated |= event.simulated
                self.identity = event.identity if self.identity is None else self.identity
            case events.Measured():
                self._measure(event)
            case events.Storing() | events.Removing() | events.Removed():
                self._track_reference(event)
            case events.AcceptedUnasked():
                NotAllowed.unless(event.place == self.suspect, "no such impostor was presenting")
                self.unasked.record(self.seq + 1, event.place)
            case events.Dropped():
                NotAllowed.unless(self.intent, "it drops an ATTEMPT that was not begun")
                self.intent = None
            case events.Paused():
                self._enter(State.PAUSED, events.words_of(event.reason))
            case events.Aborted():
                self._enter(State.ABORTED, events.words_of(event.reason))
            case events.Finished():
                NotAllowed.unless(self.is_complete, "it finishes with TRIALs still due")
                self._enter(State.FINISHED)
            case _:
                NotAllowed.unless(isinstance(event, events.Kept), "it is a second first event")

    def _start(self, started: events.Started) -> None:
        roster, present = self.roster, started.present or ()
        NotAllowed.unless(all(person in roster.rank for person in present), "it names a stranger")
        self.sitting = Attendance(started.present, started.practice)
        self.sitting.members = [roster.members[s] for p in present for s in roster.subjects[p]]
        self.acts.start(self.seq + 1, started.by)
        self.enrolments.stuck = False
        self._enter(State.RUNNING)
        # Seats go to those who turn up. Only people without results swap, so it cannot be a choice.
        newcomers = [s for p in present if p not in roster.begun for s in roster.subjects[p]]
        if newcomers := list(filter(roster.consents, newcomers)):
            staying = roster.begun | set(present)
            for progress in self.tests.values():
                # A top-up is for that SUBJECT. Journals of rules 1 may have unseated one.
                added = (s for each in progress.in_order for s in each.stand_ins)
                kept = staying | {roster.person[s] for s in added if started.rules > 1}
                for subject in newcomers:
                    progress.panel.give_way(subject, kept)
            self.seats_changed()

    def _measure(self, measured: events.Measured) -> None:
        progress = self.tests.get(measured.test)
        if not progress or measured.setting not in progress.settings:
            raise NotAllowed("it measures in a SETTING that is not planned")
        conditions = progress.settings[measured.setting].setting.conditions
        is_right = all(each.allows(measured.values.get(each.name)) for each in conditions)
        key = measured.test, measured.setting, measured.subject
        self.sitting.measured = key if is_right else None

    def _track_reference(self, event: events.Storing | events.Removing | events.Removed) -> None:
        if isinstance(event, events.Storing):
            self.enrolments.strays.append(event.reference)
            return
        NotAllowed.unless(self.enrolments.is_ours(event.reference), "it removes what is not ours")
        if subject := self._loser(event):
            doubts.reference_lost(self, subject)
        if isinstance(event, events.Removing):
            self.enrolments.release(event.reference)
        else:
            self.enrolments.remove(event.reference)

    def _loser(self, event: events.Removing | events.Removed) -> str | None:
        """Returns the SUBJECT whose reference goes, unless the plan is done with it for now."""
        subject, enrolments = self.enrolments.holder(event.reference), self.enrolments
        is_planned = self.created.traits.holds_one or event.reference in enrolments.unwanted
        is_lost = isinstance(event, events.Removed) and not event.found
        return subject if is_lost or not is_planned else None

    def _enter(self, state: State, reason: str | None = None) -> None:
        if not self.has_ended:  # later sittings only remove references
            self.state, self.state_reason = state, reason
            self.state_seq = self.seq + 1 if reason else None
