"""How far a technology TEST has come."""

from typing import NamedTuple

from harness.errors import NotAllowed
from harness.method.events import Counted, Prepared, Scored
from harness.method.technology.definition import TechnologyTest
from harness.method.technology.upgrade import upgraded


class Result(NamedTuple):
    """One counting of a TEST."""

    seq: int  # of the `counted` event
    prepared: Prepared
    counted: Counted


class TechnologyProgress:
    def __init__(self, test: TechnologyTest) -> None:
        self.test = test
        self.prepared: Prepared | None = None
        self.scored: dict[int, tuple[int, Scored]] = {}  # each block's event, with its seq
        self.counted: Counted | None = None  # None again when its samples have changed
        self.results: list[Result] = []  # every counting, which people may have seen
        self.skipped = False

    @property
    def is_finished(self) -> bool:
        return self.skipped or self.counted is not None

    @property
    def superseded(self) -> list[Result]:
        """The countings of samples that have changed since."""
        return self.results[:-1] if self.counted else self.results

    def apply(self, seq: int, event: Prepared | Scored | Counted) -> None:
        NotAllowed.unless(not self.counted, "that TEST has been counted")
        if isinstance(event, Prepared):
            # Kept samples can be erased, withdrawn or added to, and then it begins again.
            NotAllowed.unless(not self.prepared or self.test.samples_of, "it begins a TEST again")
            self.prepared, self.scored = event, {}
            return
        blocks = self.prepared.blocks if self.prepared else -1
        if isinstance(event, Scored):
            is_due = 0 <= event.block < blocks and event.block not in self.scored
            NotAllowed.unless(is_due, "that block is not due")
            self.scored[event.block] = seq, event
        else:
            NotAllowed.unless(len(self.scored) == blocks, "blocks are still due")
            numbers = {figure.criterion for figure in (*event.figures, *event.at_worst)}
            is_known = numbers <= {None, *range(len(self.test.criteria))}
            NotAllowed.unless(is_known, "there is no such criterion")
            assert self.prepared
            self.counted = upgraded(event, self.test, self.prepared)
            self.results.append(Result(seq, self.prepared, self.counted))
