"""The TRIALs that an OPERATOR rules on (3.2.8)."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from biorig.method.events import Attempt, Created, Place
from biorig.method.vocabulary import Outcome, Ruling

TrialKey = tuple[str, str, str, int]


class Case(NamedTuple):
    """A TRIAL as an OPERATOR gets it."""

    seq: int
    attempt: Attempt  # the TRIAL's last one with a decision


def ticket(created: Created, seq: int) -> str:
    """Returns a case's name. Keyed by a random pseudonym, it gives away neither time nor order."""
    return sha256(f"{created.crew[0].subject} {seq}".encode()).hexdigest()[:12]


def _key(place: Place) -> TrialKey:
    return place.test, place.setting, place.subject, place.trial


class Reviews:
    def __init__(self) -> None:
        self.decisions: dict[int, Attempt] = {}  # by seq
        self.rulings: dict[int, tuple[str, Ruling]] = {}  # by seq: who ruled, and how
        # The same, counted by who ruled, how, in which TEST, and on which answer of the TOE.
        self.counts: Counter[tuple[str, Ruling, str, Outcome]] = Counter()
        self._of_trial: dict[TrialKey, list[int]] = defaultdict(list)

    def decided(self, seq: int, attempt: Attempt) -> None:
        self.decisions[seq] = attempt
        self._of_trial[_key(attempt.place)].append(seq)

    def rule(self, seq: int, operator: str, ruling: Ruling) -> None:
        self._forget(seq)
        self.rulings[seq] = operator, ruling
        self._count(seq, 1)

    def _forget(self, seq: int) -> None:
        if seq in self.rulings:
            self._count(seq, -1)
            del self.rulings[seq]

    def _count(self, seq: int, times: int) -> None:
        attempt = self.decisions[seq]
        self.counts[*self.rulings[seq], attempt.place.test, attempt.outcome] += times

    def withdraw(self, seq: int) -> None:
        self._forget(seq)
        if attempt := self.decisions.pop(seq, None):
            self._of_trial[_key(attempt.place)].remove(seq)

    def forget_ruling(self, place: Place) -> None:
        for seq in self._of_trial.get(_key(place), ()):
            self._forget(seq)

    def is_case(self, seq: int) -> bool:
        """Whether that decision is its TRIAL's last."""
        return self._of_trial[_key(self.decisions[seq].place)][-1] == seq

    def cases(self, ruled: bool = True) -> Iterator[Case]:
        """Yields the cases. Without `ruled`, only those that have no ruling."""
        for seqs in self._of_trial.values():
            if seqs and (ruled or seqs[-1] not in self.rulings):
                yield Case(seqs[-1], self.decisions[seqs[-1]])
