"""Who was behind each event, so that a point can say who acted."""

from bisect import bisect_right
from collections.abc import Iterable

from harness.method import events
from harness.method.status import Act, plain_name
from harness.method.words import Staff


class Acts:
    def __init__(self) -> None:
        self._sittings: list[tuple[int, Act]] = []
        self._amendments: dict[int, Act] = {}
        self._insiders: set[str] = set()

    def start(self, seq: int, by: events.Actor) -> None:
        self._sittings.append((seq, Act(by.name, by.role, not by.checked)))
        self._insiders.add(plain_name(by.name))

    def amend(self, seq: int, event: events.Amendment) -> None:
        by = event.by
        self._amendments[seq] = Act(by.name, by.role, not by.checked, events.cause_of(event.reason))
        if by.role is Staff.EVALUATOR:
            self._insiders.add(plain_name(by.name))

    def is_insider(self, name: str) -> bool:
        """Whether they have run a sitting or acted as an evaluator, at any time."""
        return plain_name(name) in self._insiders

    def behind(self, seqs: Iterable[int]) -> list[Act]:
        """Returns who made these amendments, or ran the sittings of these events, once each."""
        return list(dict.fromkeys(filter(None, map(self._behind, seqs))))

    def _behind(self, seq: int) -> Act | None:
        if act := self._amendments.get(seq):
            return act
        sitting = bisect_right(self._sittings, seq, key=lambda each: each[0])
        return self._sittings[sitting - 1][1] if sitting else None
