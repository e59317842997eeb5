"""Who has enrolled, who could not, and which of our references the TOE holds."""

from collections import OrderedDict
from datetime import datetime, timedelta

from biorig.method.events import Attempt
from biorig.method.vocabulary import Outcome


class Enrolments:
    def __init__(self) -> None:
        self.enrolled: set[str] = set()  # at any time
        self.failed: dict[str, Attempt] = {}  # each FTE, with its last try
        self.held: OrderedDict[str, str] = OrderedDict()  # SUBJECT to reference, oldest first
        self.since: dict[str, datetime] = {}  # when each SUBJECT last enrolled
        self.last: dict[str, tuple[int, Attempt]] = {}  # each SUBJECT's last try, with its seq
        self.used: set[str] = set()  # SUBJECTs whose reference was ever claimed
        self.strays: list[str] = []  # references on their way on to the TOE or off it
        self.unwanted: list[str] = []  # held ones whose SUBJECT has left, or was the wrong one
        self.stuck = False  # someone who enrolled before could not enrol again
        self.most_held = 0
        self.void = 0
        self._holder: dict[str, str] = {}
        self._due: dict[str, tuple[int, int]] = {}

    def due(self, subject: str) -> tuple[int, int]:
        """Returns which enrolment of this SUBJECT comes next, and which try of it."""
        return self._due.get(subject, (1, 1))

    def record(self, seq: int, attempt: Attempt, max_attempts: int) -> None:
        if attempt.outcome is Outcome.VOID:
            self.void += 1
            return
        subject = attempt.place.subject
        self.last[subject] = seq, attempt
        enrolment, tries = self.due(subject)
        if attempt.reference is None and tries < max_attempts:
            self._due[subject] = enrolment, tries + 1
            return
        self._due[subject] = enrolment + 1, 1
        if attempt.reference is not None:
            self._hold(subject, attempt.reference)
            self.since[subject] = attempt.at
        elif subject in self.enrolled:
            self.stuck = True  # who has enrolled once is never an FTE
        else:
            self.failed[subject] = attempt

    def clock_set(self, at: datetime, seconds: float) -> None:
        """Allows for a jump of the clock.

        An enrolment may have been stamped on either side of it, so none gets older.
        """
        for subject, since in self.since.items():
            age_s = max(0, (at - since).total_seconds() - max(0, seconds))
            self.since[subject] = at - timedelta(seconds=age_s)

    def withdraw(self, subject: str) -> None:
        """Takes back that SUBJECT's last try."""
        _, attempt = self.last.pop(subject)
        self.void += 1
        self._due[subject] = attempt.place.trial, attempt.place.attempt
        self.failed.pop(subject, None)
        self.disown(subject)
        if attempt.reference and attempt.place.trial == 1 and subject not in self.used:
            self.enrolled.remove(subject)  # so that failing next is an FTE

    def disown(self, subject: str) -> None:
        """Marks a SUBJECT's reference to come off the TOE before anything else is done."""
        if (reference := self.held.get(subject)) and reference not in self.unwanted:
            self.unwanted.append(reference)

    def _hold(self, subject: str, reference: str) -> None:
        self.strays.clear()  # earlier ones were removed first, so this enrolment wrote the last
        self.held[subject] = reference
        self._holder[reference] = subject
        self.most_held = max(self.most_held, len(self.held))
        self.enrolled.add(subject)

    def holder(self, reference: str) -> str | None:
        return self._holder.get(reference)

    def is_held(self, reference: str) -> bool:
        return reference in self._holder

    def is_ours(self, reference: str) -> bool:
        return self.is_held(reference) or reference in self.strays

    def release(self, reference: str) -> None:
        """Notes that a reference is on its way off the TOE."""
        self.remove(reference)
        self.strays.append(reference)

    def remove(self, reference: str) -> None:
        if reference in self.strays:
            self.strays.remove(reference)
        else:
            del self.held[self._holder.pop(reference)]
            if reference in self.unwanted:
                self.unwanted.remove(reference)
