"""What holds for one sitting: who has come, and what was done for them in it."""

from collections import Counter
from collections.abc import Sequence

BlockKey = tuple[str, str, str]  # a TEST, a SETTING and a SUBJECT


class Sitting:
    def __init__(self, present: Sequence[str] | None = None, practice: int = 0) -> None:
        # Each person's turn, in the order in which the tester named them.
        self.present = None if present is None else {p: turn for turn, p in enumerate(present)}
        self.practice = practice
        self.subjects: list[str] | None = None  # of those present, once the plan has asked
        self.cursors: dict[tuple[str, str], int] = {}  # where the plan last found work in a SETTING
        self.practised: Counter[str] = Counter()
        self.measured: BlockKey | None = None  # the block whose conditions are known to be right

    def has(self, person: str) -> bool:
        return self.present is None or person in self.present
