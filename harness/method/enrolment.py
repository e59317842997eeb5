"""Who has enrolled, who could not, and which of our references the TOE holds."""

from collections import OrderedDict
from collections.abc import Iterable

from harness.method.events import Attempt, Member
from harness.method.words import Outcome


class Enrolments:
    def __init__(self, crew: Iterable[Member]) -> None:
        self.person = {member.subject: member.person for member in crew}
        self.enrolled: list[str] = []  # in the order of their first enrolment
        self.rank: dict[str, int] = {}  # each one's place in that list
        self.failed: dict[str, Attempt] = {}  # each FTE, with its last try
        self.held: OrderedDict[str, str] = OrderedDict()  # SUBJECT to reference, oldest first
        self.strays: list[str] = []  # references on their way on to the TOE or off it
        self.stuck = False  # someone who enrolled before could not enrol again
        self.most_held = 0
        self.void = 0
        self._holder: dict[str, str] = {}
        self._due: dict[str, tuple[int, int]] = {}

    def due(self, subject: str) -> tuple[int, int]:
        """Which enrolment of this SUBJECT comes next, and which try of it."""
        return self._due.get(subject, (1, 1))

    def record(self, attempt: Attempt, max_attempts: int) -> None:
        if attempt.outcome is Outcome.VOID:
            self.void += 1
            return
        subject = attempt.place.subject
        enrolment, tries = self.due(subject)
        if attempt.reference is None and tries < max_attempts:
            self._due[subject] = enrolment, tries + 1
            return
        self._due[subject] = enrolment + 1, 1
        if attempt.reference is not None:
            self._hold(subject, attempt.reference)
        elif subject in self.rank:
            self.stuck = True  # only a first enrolment can be an FTE
        else:
            self.failed[subject] = attempt

    def _hold(self, subject: str, reference: str) -> None:
        self.strays.clear()  # earlier ones were removed first, so this enrolment wrote the last
        self.held[subject] = reference
        self._holder[reference] = subject
        self.most_held = max(self.most_held, len(self.held))
        if subject not in self.rank:
            self.rank[subject] = len(self.enrolled)
            self.enrolled.append(subject)

    def is_held(self, reference: str) -> bool:
        return reference in self._holder

    def is_ours(self, reference: str) -> bool:
        return self.is_held(reference) or reference in self.strays

    def release(self, reference: str) -> None:
        self.remove(reference)
        self.strays.append(reference)

    def remove(self, reference: str) -> None:
        if reference in self.strays:
            self.strays.remove(reference)
        else:
            del self.held[self._holder.pop(reference)]

    def stranger_after(self, last: str, subject: str) -> str | None:
        """The next enrolled SUBJECT after `last`, in rotation, who is not `subject`'s person."""
        start, count = self.rank[last], len(self.enrolled)
        rotation = (self.enrolled[(start + step) % count] for step in range(1, count + 1))
        return next((s for s in rotation if self.person[s] != self.person[subject]), None)
