"""Who claims whom in a non-mated TEST. The seats fix it, so the order of the visits cannot."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from biorig.method.events import Member
from biorig.method.profile.scenario_test import Test
from biorig.method.state.crew import Panel


class _Ring(NamedTuple):
    version: int  # of the panel
    members: list[Member]
    place_of: dict[str, int]  # by SUBJECT
    places_of: dict[str, list[int]]  # by person


class Pairs:
    """The seats form a ring. Each SUBJECT claims the following seats of other people, in turn."""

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
                for claim in islice(self._rotation(subject, 0), self.each)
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
