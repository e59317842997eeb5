"""The samples that are sealed after their ATTEMPT's commit, and what became of them."""

from typing import NamedTuple

from biorig.method.events import Keeping, Kept, Place


class Loss(NamedTuple):
    """A sample that the bench gave, and that was not kept."""

    seq: int  # of the event that says so
    place: Place
    why: str


class LargeSamples:
    """Each is known by the seq of its ATTEMPT, and its kind."""

    def __init__(self) -> None:
        self.were_given = False
        self.last_pieces = 0  # of the newest that was kept
        self.under_way: dict[tuple[int, str], Place] = {}
        self.lost: dict[tuple[int, str], Loss] = {}

    def begin(self, keeping: Keeping) -> None:
        self.were_given = True
        self.under_way[keeping.attempt, keeping.kind] = keeping.place

    def end(self, seq: int, kept: Kept) -> None:
        place = self.under_way.pop(sample := (kept.attempt, kept.kind), None)
        self.last_pieces = kept.pieces or self.last_pieces
        if place and kept.failure:
            self.lost[sample] = Loss(seq, place, kept.failure)

    def is_under_way(self, seq: int) -> bool:
        """Whether a sample of that ATTEMPT is yet to be sealed."""
        return any(attempt == seq for attempt, _ in self.under_way)
