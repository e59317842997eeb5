"""How far a technology TEST has come."""

from harness.errors import NotAllowed
from harness.method.events import Counted, Prepared, Scored
from harness.method.technology.definition import TechnologyTest


class TechnologyProgress:
    def __init__(self, test: TechnologyTest) -> None:
        self.test = test
        self.prepared: Prepared | None = None
        self.scored: dict[int, tuple[int, Scored]] = {}  # each block's event, with its seq
        self.counted: Counted | None = None
        self.skipped = False

    @property
    def is_finished(self) -> bool:
        return self.skipped or self.counted is not None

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
            self.counted = event
