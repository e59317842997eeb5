"""What holds for one sitting: who has come, and what was done for them in it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from biorig.method.events import Member

BlockKey = tuple[str, str, str]  # a TEST, a SETTING and a SUBJECT


@dataclass
class Cursor:
    """Where the plan last found work in a TEST. It holds until seats or amendments change that."""

    at: int = 0  # among the seats, or among those who have come
    setting: int = 0
    first_due: dict[str, int] = field(default_factory=dict)  # no earlier SETTING is, for a SUBJECT


class Attendance:
    def __init__(self, present: Sequence[str] | None = None, practice: int = 0) -> None:
        # Each person's turn, in the order in which the tester named them.
        self.present = None if present is None else {p: turn for turn, p in enumerate(present)}
        self.practice = practice
        self.cursors: dict[str, Cursor] = defaultdict(Cursor)  # by TEST
        self.members: list[Member] = []  # the SUBJECTs of those who were named, in turn
        self.practised: Counter[str] = Counter()
        self.measured: BlockKey | None = None  # the block whose conditions are known to be right

    def has(self, person: str) -> bool:
        return self.present is None or person in self.present
