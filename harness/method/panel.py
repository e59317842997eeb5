"""Which SUBJECTs serve in a TEST, and who waits in reserve."""

from collections import Counter, deque
from collections.abc import Container, Sequence

from harness.method.definition import Test
from harness.method.events import Member


def eligible(test: Test, crew: Sequence[Member]) -> Sequence[Member]:
    """Nobody involved in evaluating the TOE serves in Phase 2 (6.3)."""
    evaluators = {member.person for member in crew if member.evaluator and test.phase == 2}
    return [member for member in crew if member.person not in evaluators]


class Panel:
    """MIN_SUBJECTS seats, filled in crew order. A seat is empty once the reserves run out."""

    def __init__(self, test: Test, crew: Sequence[Member]) -> None:
        self.eligible = eligible(test, crew)
        self.seat_of: dict[str, int] = {}
        self.people: Counter[str] = Counter()
        self.failed_to_enrol: list[str] = []
        self._min_people = test.min_people
        self.seats: list[Member | None] = [None] * min(test.min_subjects, len(self.eligible))
        self._reserves: deque[Member] = deque()
        self._checked = 0  # seats that `first_not_in` is done with
        free = len(self.seats)
        for member in self.eligible:
            if free and self._suits(member, free):
                self._seat(member, len(self.seats) - free)
                free -= 1
            else:
                self._reserves.append(member)

    def _suits(self, member: Member, free: int) -> bool:
        """A person's further fingers give way when the seats left are needed for min_people."""
        return member.person not in self.people or self._min_people - len(self.people) < free

    def _seat(self, member: Member, seat: int) -> None:
        self.seats[seat] = member
        self.seat_of[member.subject] = seat
        self.people[member.person] += 1

    def first_not_in(self, enrolled: Container[str]) -> str | None:
        while self._checked < len(self.seats):
            member = self.seats[self._checked]
            if member and member.subject not in enrolled:
                return member.subject
            self._checked += 1
        return None

    def replace(self, failed: str, unavailable: Container[str]) -> None:
        """Gives the seat of a SUBJECT who could not enrol to the next reserve."""
        seat = self.seat_of.pop(failed, None)
        if seat is None or not (leaving := self.seats[seat]):
            return
        self.failed_to_enrol.append(failed)
        self.seats[seat] = None
        self.people[leaving.person] -= 1
        if not self.people[leaving.person]:
            del self.people[leaving.person]
        for place, member in enumerate(self._reserves):
            if member.subject not in unavailable and self._suits(member, 1):
                del self._reserves[place]
                self._seat(member, seat)
                return
