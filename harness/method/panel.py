"""Which SUBJECTs serve in a TEST, and who waits in reserve."""

from collections import Counter
from collections.abc import Container, Sequence

from harness.method.definition import Test
from harness.method.events import Member


def eligible(test: Test, crew: Sequence[Member]) -> Sequence[Member]:
    """Nobody involved in evaluating the TOE serves in Phase 2 (6.3)."""
    return [member for member in crew if not member.evaluator] if test.phase == 2 else crew


class Panel:
    """MIN_SUBJECTS seats, filled in crew order. A seat is empty once the reserves run out."""

    def __init__(self, test: Test, crew: Sequence[Member]) -> None:
        self.eligible = eligible(test, crew)
        self.seat_of: dict[str, int] = {}
        self.people: Counter[str] = Counter()
        self.failed_to_enrol: list[str] = []
        self._min_people = test.min_people
        self.seats: list[Member | None] = [None] * min(test.min_subjects, len(self.eligible))
        free = len(self.seats)
        for member in self.eligible:
            if free and self._suits(member, free):
                self._seat(member, len(self.seats) - free)
                free -= 1

    def _suits(self, member: Member, free: int) -> bool:
        """A person's further fingers give way when the seats left are needed for min_people."""
        return member.person not in self.people or self._min_people - len(self.people) < free

    def _seat(self, member: Member, seat: int) -> None:
        self.seats[seat] = member
        self.seat_of[member.subject] = seat
        self.people[member.person] += 1

    def replace(self, failed: Member, unavailable: Container[str]) -> None:
        """Gives the seat of a SUBJECT who could not enrol to the next reserve."""
        seat = self.seat_of.pop(failed.subject, None)
        if seat is None:
            return
        self.failed_to_enrol.append(failed.subject)
        self.seats[seat] = None
        self.people -= Counter([failed.person])
        for member in self.eligible:
            waiting = member.subject not in self.seat_of and member.subject not in unavailable
            if waiting and self._suits(member, 1):
                self._seat(member, seat)
                return
