"""What holds for one sitting: who has come, and what was done for them in it."""

from collections import Counter
from collections.abc import Sequence

from biorig.method.events import Member

BlockKey = tuple[str, str, str]  # a TEST, a SETTING and a SUBJECT


class Attendance:
    """The people at a sitting. Without `present`, everybody is there."""

    def __init__(
        self,
        present: Sequence[str] | None = None,
        members: Sequence[Member] = (),
        practice: int = 0,
    ) -> None:
        # Each person's turn, in the order in which the tester named them.
        self.present = None if present is None else {p: turn for turn, p in enumerate(present)}
        self.members = members  # their SUBJECTs, in turn
        self.practice = practice  # presentations for each SUBJECT, before its first TRIAL
        self.practised: Counter[str] = Counter()
        self.measured: BlockKey | None = None  # the block whose conditions are known to be right

    def has(self, person: str) -> bool:
        return self.present is None or person in self.present
