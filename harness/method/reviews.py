"""The TRIALs that an OPERATOR rules on (3.2.8)."""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from harness.method.events import Attempt, Created, Place
from harness.method.words import Ruling

TrialKey = tuple[str, str, str, int]


class Case(NamedTuple):
    seq: int
    attempt: Attempt  # the TRIAL's last one with a decision


def ticket(created: Created, seq: int) -> str:
    """A name for a case. Keyed by a random pseudonym, it gives away neither time nor order."""
    return sha256(f"{created.crew[0].subject} {seq}".encode()).hexdigest()[:12]


def _key(place: Place) -> TrialKey:
    return place.test, place.setting, place.subject, place.trial


class Reviews:
    def __init__(self) -> None:
        self.decisions: dict[int, Attempt] = {}  # by seq
        self.rulings: dict[int, tuple[str, Ruling]] = {}  # by seq: who ruled, and how
        self._of_trial: dict[TrialKey, list[int]] = defaultdict(list)

    def decided(self, seq: int, attempt: Attempt) -> None:
        self.decisions[seq] = attempt
        self._of_trial[_key(attempt.place)].append(seq)

    def withdraw(self, seq: int) -> None:
        self.rulings.pop(seq, None)
        if attempt := self.decisions.pop(seq, None):
            self._of_trial[_key(attempt.place)].remove(seq)

    def forget_ruling(self, place: Place) -> None:
        for seq in self._of_trial.get(_key(place), ()):
            self.rulings.pop(seq, None)

    def case_of(self, place: Place) -> Case | None:
        seqs = self._of_trial.get(_key(place))
        return Case(seqs[-1], self.decisions[seqs[-1]]) if seqs else None

    def cases(self) -> Iterator[Case]:
        return (
            Case(seqs[-1], self.decisions[seqs[-1]]) for seqs in self._of_trial.values() if seqs
        )
