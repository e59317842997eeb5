"""The samples that are sealed after their ATTEMPT's commit, and what became of them."""

from biorig.method.events import Keeping, Kept


class LargeSamples:
    """Each is known by the seq of its ATTEMPT, and its kind."""

    def __init__(self) -> None:
        self.were_given = False
        self.under_way: list[tuple[int, str]] = []
        self.failures: dict[tuple[int, str], str] = {}  # why each of those was not kept

    def begin(self, keeping: Keeping) -> None:
        self.were_given = True
        self.under_way.append((keeping.attempt, keeping.kind))

    def end(self, kept: Kept) -> None:
        if (sample := (kept.attempt, kept.kind)) in self.under_way:
            self.under_way.remove(sample)
        if kept.failure:
            self.failures[sample] = kept.failure

    def is_under_way(self, seq: int) -> bool:
        """Whether a sample of that ATTEMPT is yet to be sealed."""
        return any(attempt == seq for attempt, _ in self.under_way)
