"""The samples that OPERATORs are shown, for as long as a ruling may need them."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from biorig.method.events import Place


class Acquired(NamedTuple):
    """What the TOE acquired for a decision."""

    place: Place
    reference: int | None  # the seq of the enrolment whose sample is shown beside it


class ReviewSamples:
    """Each sample is known by the seq of its ATTEMPT."""

    def __init__(self) -> None:
        self.acquired: dict[int, Acquired] = {}
        self.enrolled: dict[int, str] = {}  # whose each enrolment's sample is
        self.claimable: dict[str, int] = {}  # by SUBJECT: those that further cases may need
        self.unended: set[Place] = set()  # of TRIALs that have a sample, and go on
        self.released: dict[int, int] = {}  # in order, each with the event that released it
        self._uses: Counter[int] = Counter()

    def enrol(self, seq: int, subject: str) -> None:
        self.enrolled[seq], self.claimable[subject] = subject, seq

    def acquire(self, seq: int, place: Place) -> None:
        reference = self.claimable.get(place.claim or place.subject)
        self.acquired[seq] = Acquired(place, reference)
        if reference:
            self._uses[reference] += 1

    def release(self, seq: int, by: int) -> None:
        """Lets an acquired sample go, and its reference's too if nothing else needs that."""
        if acquired := self.acquired.pop(seq, None):
            self.released[seq] = by
            if acquired.reference:
                self._uses[acquired.reference] -= 1
                self._release_if_unused(acquired.reference, by)

    def retire(self, subject: str, by: int) -> None:
        """Notes that no further case will need a SUBJECT's enrolment."""
        if seq := self.claimable.pop(subject, None):
            self._release_if_unused(seq, by)

    def released_after(self, count: int) -> Iterator[int]:
        """Yields those that were released after the first `count`."""
        return islice(reversed(self.released), len(self.released) - count)

    def _release_if_unused(self, seq: int, by: int) -> None:
        if not self._uses[seq] and self.claimable.get(self.enrolled[seq]) != seq:
            del self.enrolled[seq]
            self.released[seq] = by
