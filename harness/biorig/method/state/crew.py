"""Which SUBJECTs serve in a TEST, who waits in reserve, and who claims whom."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from biorig.method.events import Member
from biorig.method.profile.scenario_test import Test
from biorig.method.vocabulary import Consent


class Roster:
    """The crew: its SUBJECTs, their people, and each person's consent."""

    def __init__(self, crew: Iterable[Member]) -> None:
        self.members: dict[str, Member] = {}
        self.person: dict[str, str] = {}  # of each SUBJECT
        self.subjects: dict[str, list[str]] = defaultdict(list)  # of each person
        self.rank: dict[str, int] = {}  # of each person, in crew order
        self.consent: dict[str, Consent] = {}  # of each person
        self.erased: set[str] = set()
        # People who were ever asked to present. Only the others can be swapped blindly.
        self.begun: set[str] = set()
        # The people of each group that a criterion judges, by its column and its name.
        self.groups: dict[str, dict[str, frozenset[str]]] = {}
        self.add(crew)

    def group_of(self, person: str, column: str) -> str | None:
        groups = self.groups.get(column, {}).items()
        return next((group for group, people in groups if person in people), None)

    def in_group(self, column: str, group: str) -> frozenset[str]:
        return self.groups.get(column, {}).get(group, frozenset())

    def add(self, crew: Iterable[Member]) -> None:
        for member in crew:
            self.members[member.subject] = member
            self.person[member.subject] = member.person
            self.subjects[member.person].append(member.subject)
            self.rank.setdefault(member.person, len(self.rank))
            self.consent.setdefault(member.person, member.consent)

    def consents(self, subject: str) -> bool:
        return self.consent[self.person[subject]] is Consent.GIVEN

    def has_left(self, subject: str) -> bool:
        return self.consent[self.person[subject]] is Consent.WITHDRAWN

    def has_begun(self, subject: str) -> bool:
        return self.person[subject] in self.begun


def eligible(test: Test, crew: Sequence[Member]) -> list[Member]:
    """Returns those who may serve in a TEST.

    Nobody involved in evaluating the TOE serves in Phase 2 (6.3).
    """
    evaluators = {member.person for member in crew if member.evaluator and not test.kind.is_attack}
    return [m for m in crew if m.person not in evaluators and m.consent is not Consent.WITHDRAWN]


class Panel:
    """The seats of one TEST: MIN_SUBJECTS, filled in crew order, and more for top-ups."""

    def __init__(self, test: Test, crew: Sequence[Member]) -> None:
        self.seats: list[Member | None] = [None] * min(test.min_subjects, len(crew))
        self.seat_of: dict[str, int] = {}
        self.holders: dict[int, Member] = {}  # of each seat, or the last that it had
        self.newly_seated: list[str] = []  # whoever looks at them empties this
        self.irregular: set[str] = set()  # who lost their seat, or has a top-up's
        self.had_reserves = False
        self.version = 0  # goes up whenever a seat changes
        self.people: Counter[str] = Counter()
        self.reserves: OrderedDict[str, Member] = OrderedDict()
        self.eligible: dict[str, Member] = {}
        self.failed_to_enrol: list[str] = []
        self.first_changed = 0  # the first seat that changed since the TEST's marks were moved
        self._test = test
        self._regular = len(self.seats)
        self._vacant = list(range(len(self.seats)))  # those that a reserve may take
        self._closed: set[int] = set()
        # Those whose consent is still missing get only the seats that would stay empty.
        self.add(sorted(eligible(test, crew), key=lambda m: m.consent is Consent.MISSING))
        self.newly_seated.clear()

    def is_regular(self, subject: str) -> bool:
        """Whether it has one of the first MIN_SUBJECTS seats."""
        return self.seat_of.get(subject, self._regular) < self._regular

    @property
    def regulars(self) -> int:
        """How many of the first MIN_SUBJECTS seats are taken."""
        return len(self.seat_of) - sum(subject in self.seat_of for subject in self.irregular)

    def add(self, crew: Iterable[Member]) -> None:
        for member in crew:
            self.eligible[member.subject] = self.reserves[member.subject] = member
        self._fill()
        self.had_reserves |= bool(self.reserves)
        self.version += 1

    def leave(self, subjects: Iterable[str], *, replaced: bool) -> None:
        """Takes SUBJECTs out. If they are `replaced`, reserves get their seats."""
        for subject in subjects:
            self.reserves.pop(subject, None)
            if subject in self.seat_of:
                seat = self._unseat(subject)
                if replaced and seat < self._regular and seat not in self._closed:
                    self._vacant.append(seat)
        self._fill()

    def close_seat(self, subject: str) -> None:
        """Keeps reserves out of a seat, since a top-up may make up for what it skips."""
        self._closed.add(self.seat_of[subject])

    def seat_for_top_up(self, subject: str) -> None:
        self._vacant.clear()  # the top-up stands in for them
        if subject not in self.seat_of:
            self.seats.append(None)
            self._seat(self.eligible[subject], len(self.seats) - 1)

    def give_way(self, subject: str, staying: Container[str]) -> None:
        """Gives a reserve who has come the last seat whose person is not among `staying`."""
        if not (member := self.reserves.get(subject)):
            return
        for seat in reversed(range(self._regular)):
            holder = self.seats[seat]
            if holder and holder.person not in staying and seat not in self._closed:
                fewer = member.person in self.people and self.people[holder.person] == 1
                if not fewer or len(self.people) > self._test.min_people:
                    self._unseat(holder.subject)
                    self._seat(member, seat)
                    self.reserves[holder.subject] = holder
                    self.reserves.move_to_end(holder.subject, last=False)
                    return

    def _fill(self) -> None:
        self._vacant.sort(reverse=True)
        seated = []
        for member in self.reserves.values():
            if not self._vacant:
                break
            # A person's further fingers give way when the seats left are needed for min_people.
            lacking = self._test.min_people - len(self.people)
            if member.person not in self.people or lacking < len(self._vacant):
                seated.append((member, self._vacant.pop()))
                self.people[member.person] += 1
        for member, seat in seated:
            self.people[member.person] -= 1
            self._seat(member, seat)

    def _seat(self, member: Member, seat: int) -> None:
        self.reserves.pop(member.subject, None)
        self.seats[seat] = self.holders[seat] = member
        self.newly_seated.append(member.subject)
        self.version += 1
        self.seat_of[member.subject] = seat
        (self.irregular.discard if seat < self._regular else self.irregular.add)(member.subject)
        self.people[member.person] += 1
        self.first_changed = min(self.first_changed, seat)

    def _unseat(self, subject: str) -> int:
        seat, person = self.seat_of.pop(subject), self.eligible[subject].person
        self.seats[seat] = None
        self.irregular.add(subject)
        self.version += 1
        self.people[person] -= 1
        if not self.people[person]:
            del self.people[person]
        return seat


class _Ring(NamedTuple):
    version: int  # of the panel
    members: list[Member]
    place_of: dict[str, int]  # by SUBJECT
    places_of: dict[str, list[int]]  # by person


class Pairs:
    """Who claims whom in a non-mated TEST. The seats fix it, so the order of the visits cannot.

    They form a ring. Each SUBJECT claims the following seats of other people, in turn.
    """

    def __init__(self, test: Test, panel: Panel) -> None:
        self.each = test.trials_each
        self._panel = panel
        self._first_turn = {
            setting.id: n * test.min_trials for n, setting in enumerate(test.planned_settings)
        }
        self._seats: list[int] | None = None  # in the ring's order, from the first TRIAL on
        self._ring = _Ring(-1, [], {}, {})
        self._count = -1, 0  # the panel's version, and the pairs that it gives

    @property
    def is_fixed(self) -> bool:
        return self._seats is not None

    def fix(self) -> None:
        """Keeps the ring as it is. Whoever takes over a seat from now on takes its place."""
        self._seats = self._seats or self._in_crew_order()

    @property
    def people(self) -> int:
        """How many people can be claimed."""
        return len(self._current().places_of)

    def planned(self, subject: str, setting: str, trial: int) -> str | None:
        """Returns whose reference that TRIAL claims, or None if the ring has nobody else."""
        return next(self._rotation(subject, self._first_turn[setting] + trial - 1), None)

    def claims_of(self, subject: str) -> Iterator[str]:
        """Yields the seats that a SUBJECT is to claim, each once."""
        return islice(self._rotation(subject, 0), self.each)

    def substitutes(self, subject: str, setting: str, trial: int) -> Iterator[str]:
        """Yields whom it claims if the planned one has gone: first those it has no TRIAL with."""
        yield from self._rotation(subject, self._first_turn[setting] + trial - 1 + self.each)
        members, person = self._panel.eligible.values(), self._panel.eligible[subject].person
        by_seat = sorted(members, key=lambda member: member.subject not in self._panel.seat_of)
        yield from (member.subject for member in by_seat if member.person != person)

    def count(self) -> int:
        """Returns how many different pairs of people the seated SUBJECTs are to give."""
        panel = self._panel
        if self._count[0] != panel.version:
            pairs = {
                frozenset((panel.eligible[subject].person, panel.eligible[claim].person))
                for subject in panel.seat_of
                for claim in self.claims_of(subject)
            }
            self._count = panel.version, max(len(pairs), 1)
        return self._count[1]

    def _rotation(self, subject: str, turn: int) -> Iterator[str]:
        """Yields each of the other people's seats once, from that turn on."""
        ring = self._current()
        size, person = len(ring.members), self._panel.eligible[subject].person
        # A top-up's seat is outside the ring, and begins somewhere of its own.
        start = ring.place_of.get(subject, self._panel.seat_of.get(subject, 0))
        own = sorted((place - start) % size for place in ring.places_of.get(person, ()))
        others = size - len(own)
        for next_turn in range(turn, turn + others):
            step = next_turn % others
            for skipped in own:
                step += skipped <= step
            yield ring.members[(start + step) % size].subject

    def _current(self) -> _Ring:
        panel = self._panel
        if self._ring.version != panel.version:
            members = [panel.holders[seat] for seat in self._seats or self._in_crew_order()]
            places_of = defaultdict(list)
            for place, member in enumerate(members):
                places_of[member.person].append(place)
            place_of = {member.subject: place for place, member in enumerate(members)}
            self._ring = _Ring(panel.version, members, place_of, dict(places_of))
        return self._ring

    def _in_crew_order(self) -> list[int]:
        """Which seat a reserve gets depends on when they come. Their place in the crew does not."""
        panel, holders = self._panel, self._panel.holders
        rank = {subject: n for n, subject in enumerate(panel.eligible)}
        # Which FTE's seat stays empty depends on who came first. Without reserves it does not, and
        # TRIALs may begin before it is known.
        emptied = set(panel.failed_to_enrol if panel.had_reserves else ())
        seats = (seat for seat, holder in holders.items() if holder.subject not in emptied)
        return sorted(seats, key=lambda seat: rank[holders[seat].subject])
