"""The state of an evaluation. Only `fold.apply` changes it, one event at a time."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from biorig.method import events
from biorig.method.events import Attempt, Member, Place
from biorig.method.profile.profile import Profile
from biorig.method.state.artefacts import ArtefactRegister
from biorig.method.state.block import Block
from biorig.method.state.clocks import Clocks
from biorig.method.state.crew import Roster
from biorig.method.state.doubts import Doubts
from biorig.method.state.enrolments import Enrolments
from biorig.method.state.exploration import ExploredBlock
from biorig.method.state.illustrations import Illustrations
from biorig.method.state.imported import ImportedTable
from biorig.method.state.large_samples import LargeSamples
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.state.reviews import Reviews
from biorig.method.state.technology import TechnologyProgress, simulated_corpora
from biorig.method.state.trial import Reading, Trial, TrialRules
from biorig.method.status import Act, plain_name
from biorig.method.vocabulary import Nesting, Outcome, Role, Staff, State

BlockKey = tuple[str, str, str]  # a TEST, a SETTING and a SUBJECT
# These are asked of each ATTEMPT, and Python 3.11 is slow to look an enum's member up.
_TRIAL, _EXPLORATION = Role.TRIAL, Role.EXPLORATION


@dataclass
class Attendance:
    """The people at a sitting, and what was done for them in it."""

    present: dict[str, int] | None = None  # each one's turn, as they were named; None is everybody
    members: Sequence[Member] = ()  # their SUBJECTs, in turn
    practice: int = 0  # presentations for each SUBJECT, before its first TRIAL
    practised: Counter[str] = field(default_factory=Counter)
    measured: BlockKey | None = None  # the block whose conditions are known to be right
    exploring: events.Exploring | None = None  # what it does in place of the plan
    explored: int = 0  # the presentations that this has made

    def has(self, person: str) -> bool:
        return self.present is None or person in self.present


class UnaskedAccepts:
    """The accepts that a TOE gave outside any ATTEMPT, and what could explain the next."""

    def __init__(self) -> None:
        self.places: dict[int, Place] = {}  # by the seq of the event that tells of one
        self.attempts: dict[int, int] = {}  # by the same: the seq of the ATTEMPT at that place
        self._last = 0  # the seq of the last presentation
        self._early: list[int] = []  # those that came just before their ATTEMPT
        self.turned_away: Place | None = None  # the last presentation, if an impostor's that failed
        self.one_is_explained = False  # the last one was accepted, or nobody knows

    def presented(self, seq: int, attempt: Attempt, by_impostor: bool) -> None:
        self._last = seq
        while self._early:
            if self.places[early := self._early.pop()] == attempt.place:
                self.attempts[early] = seq
        accepted = attempt.outcome is Outcome.MATCH or attempt.false_match
        decided = attempt.outcome is not Outcome.VOID
        self.turned_away = attempt.place if by_impostor and decided and not accepted else None
        self.one_is_explained = (accepted or not decided) and not attempt.reference

    def record(self, seq: int, place: Place) -> None:
        if self.turned_away:
            self.attempts[seq] = self._last
        else:
            self._early.append(seq)
        self.places[seq], self.turned_away = place, None


class ActorHistory:
    """Who ran each sitting, and who made each amendment."""

    def __init__(self) -> None:
        self.amendments: list[tuple[int, events.Amendment]] = []  # with their seqs, in order
        self._sittings: list[tuple[int, Act]] = []
        self._amendments: dict[int, Act] = {}
        self._insiders: set[str] = set()

    def copy(self) -> "ActorHistory":
        other = ActorHistory()
        vars(other).update({name: kept.copy() for name, kept in vars(self).items()})
        return other

    def start(self, seq: int, by: events.Actor) -> None:
        self._sittings.append((seq, by.act()))
        self.name_insider(by.name)

    def name_insider(self, name: str) -> None:
        self._insiders.add(plain_name(name))

    def amend(self, seq: int, event: events.Amendment) -> None:
        by = event.by
        self._amendments[seq] = by.act(events.cause_of(event.reason))
        if by.role is Staff.EVALUATOR:
            self.name_insider(by.name)

    def stop(self, void: int, by: events.Actor) -> None:
        """Lays a VOID to whoever paused or aborted its sitting."""
        self._amendments[void] = by.act()

    def is_insider(self, name: str) -> bool:
        """Whether they have run a sitting or acted as an evaluator, at any time."""
        return plain_name(name) in self._insiders

    def behind(self, seqs: Iterable[int]) -> list[Act]:
        """Returns who made these amendments, or ran the sittings of these events, once each."""
        return list(dict.fromkeys(filter(None, map(self._behind, seqs))))

    def _behind(self, seq: int) -> Act | None:
        return self._amendments.get(seq) or self.tester_at(seq)

    def tester_at(self, seq: int) -> Act | None:
        """Returns who ran the sitting of that event."""
        sitting = bisect_right(self._sittings, seq, key=lambda each: each[0])
        return self._sittings[sitting - 1][1] if sitting else None


class EvaluationState:
    """All that the events so far say of one evaluation."""

    def __init__(self, created: events.Created) -> None:
        self.created = created
        self.profile = profile = Profile.model_validate(created.profile)
        self.first_profile = profile  # before any revision
        self.roster = Roster(created.crew)
        self.table = ImportedTable() if created.source else None
        self.tests = {
            test.id: TestProgress(test, created.crew, profile.operator, bool(self.table))
            for test in profile.run_order
        }
        self.technology = {test.id: TechnologyProgress(test) for test in profile.technology_test}
        self.technology_setup = dict(created.technology_setup)
        self.enrolments = Enrolments()
        self.register = ArtefactRegister()
        self.illustrations = Illustrations()
        self.reviews = Reviews()
        self.large_samples = LargeSamples()
        self.doubts = Doubts()
        self.clocks = Clocks(profile)
        self.explorations: dict[int, events.Exploring] = {}  # by seq
        self.acts = ActorHistory()
        self.attendance = Attendance()
        self.plan_version = 0  # goes up with each sitting, amendment and change of seats
        self.nesting = Nesting.STANDARD
        self.overlap_phases = False
        self.described: dict[str, str] = {}  # the digest of each such table, by its name
        self.seq = 1  # of the last event
        self.updated_at: datetime = created.at
        self.state = State.READY
        self.state_reason: str | None = None
        self.cut_short: int | None = None  # a VOID, until the stop that caused it is recorded
        self.state_seq: int | None = None
        self.has_simulated_bench = created.traits.simulated  # or its matcher
        self.identity: dict[str, str] | None = None  # the TOE's, when it was first opened
        self.intent: events.Intent | None = None  # an ATTEMPT that has begun and not ended
        self.decided: Attempt | None = None  # how that one ends, if nothing more is heard of it
        self.current_block: BlockKey | None = None  # a block that has begun is finished first
        self.voids: Counter[Place] = Counter()  # at places that are still due
        self.void_attacks: dict[int, Attempt] = {}  # by seq: nobody knows if these got through
        self.unasked = UnaskedAccepts()
        self.rulings: dict[str, tuple[int, events.Ruled]] = {}  # by point, with their seq
        self.answered = 0  # presentations that the device decided or failed on, enrolment apart

    @property
    def simulated_corpora(self) -> list[str]:
        return simulated_corpora(self.technology_setup)

    @property
    def simulated(self) -> bool:
        return self.has_simulated_bench or bool(self.simulated_corpora)

    @property
    def has_ended(self) -> bool:
        return self.state is State.FINISHED or self.state is State.ABORTED

    @property
    def is_importing(self) -> bool:
        """Whether more rows of its table may follow."""
        return bool(self.table and not self.table.ended_at)

    @property
    def last_tester(self) -> Act | None:
        """Who ran the latest sitting."""
        return self.acts.tester_at(self.seq + 1)

    @property
    def references_to_remove(self) -> int:
        """How many references are on the TOE, and should not be."""
        left = self.enrolments.held if self.has_ended else self.enrolments.unwanted
        return len(left) + len(self.enrolments.strays)

    @property
    def is_computed(self) -> bool:
        """Whether every technology TEST is finished."""
        return all(progress.is_finished for progress in self.technology.values())

    @property
    def is_complete(self) -> bool:
        return all(progress.is_finished for progress in self.tests.values()) and self.is_computed

    @property
    def trials_done(self) -> int:
        tallies = (progress.tally for progress in self.tests.values())
        return sum(tally.trials + tally.pending for tally in tallies)

    @property
    def trials_planned(self) -> int:
        """The TRIALs that were made, and those that are still due."""
        tests = () if self.state is State.ABORTED else self.tests.values()
        return self.trials_done + sum(progress.to_come for progress in tests)

    @property
    def trials_left_out(self) -> int:
        """How many of the profile's and the top-ups' TRIALs are neither made nor due."""
        asked = sum(each.test.required + sum(each.top_ups.values()) for each in self.tests.values())
        return max(asked - self.trials_planned, 0)

    @property
    def suspect(self) -> Place | None:
        """The impostor presentation that an accept outside any ATTEMPT would now be put down to."""
        coming = self.intent.place if self.intent and self.is_impostor(self.intent.place) else None
        return self.unasked.turned_away or coming

    def is_impostor(self, place: Place) -> bool:
        """Whether the TOE should reject what is presented there."""
        is_judged = place.role is _TRIAL or place.role is _EXPLORATION
        return is_judged and self.tests[place.test].test.kind.wants_reject

    def is_out(self, subject: str) -> bool:
        """Whether it is out for good: it could not enrol, or its person has left."""
        return subject in self.enrolments.failed or self.roster.has_left(subject)

    def setting(self, place: Place) -> SettingProgress:
        return self.tests[place.test].settings[place.setting]

    def block(self, place: Place) -> Block:
        """Returns the planned block of that place's SUBJECT, whatever its role."""
        return self.tests[place.test].settings[place.setting].block(place.subject)

    def reading(self, place: Place) -> Reading:
        """Returns what its TEST's rules make of the TRIAL at that place."""
        return self.rules(place).read(self.trial(place))

    def trial(self, place: Place) -> Trial:
        """Returns the TRIAL at that place, of the plan or of exploration."""
        setting = self.setting(place)
        blocks = setting.explored if place.role is _EXPLORATION else setting
        return blocks.block(place.subject).trial(place.trial)

    def rules(self, place: Place) -> TrialRules:
        rules = self.tests[place.test].rules
        return rules.once if place.role is _EXPLORATION else rules

    def changing(self, place: Place) -> AbstractContextManager[Block | ExploredBlock]:
        """Gives the block that has the TRIAL at that place, to change."""
        setting = self.setting(place)
        change = setting.exploring if place.role is _EXPLORATION else setting.changing
        return change(place.subject)

    def is_waiting(self, seq: int) -> bool:
        """Whether the decision with that seq waits for an OPERATOR's ruling."""
        reviews = self.reviews
        if seq in reviews.rulings or not (seq in reviews.decisions and reviews.is_case(seq)):
            return False
        return self.reading(reviews.decisions[seq].place).pending

    def usable_from(self, test: str, subject: str) -> datetime:
        """Returns when that SUBJECT's reference is old enough for the TEST."""
        hours = self.tests[test].test.min_hours_after_enrolment
        return self.enrolments.since[subject] + timedelta(hours=hours)
