"""Accepts that came between ATTEMPTs, and the impostor presentations that may have got them."""

from harness.method.events import Attempt, Place
from harness.method.words import Outcome


class UnaskedAccepts:
    def __init__(self) -> None:
        self.places: dict[int, Place] = {}  # by the seq of the event that tells of one
        self.turned_away: Place | None = None  # the last presentation, if an impostor's that failed
        self.one_is_explained = False  # the last one was accepted, or nobody knows

    def presented(self, attempt: Attempt, by_impostor: bool) -> None:
        accepted = attempt.outcome is Outcome.MATCH or attempt.false_match
        decided = attempt.outcome is not Outcome.VOID
        self.turned_away = attempt.place if by_impostor and decided and not accepted else None
        self.one_is_explained = (accepted or not decided) and not attempt.reference

    def record(self, seq: int, place: Place) -> None:
        self.places[seq], self.turned_away = place, None
