"""The TRIALs that an OPERATOR rules on (3.2.8)."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain

from biorig.method.events import Attempt, Created, Place
from biorig.method.state.review_samples import ReviewSamples
from biorig.method.vocabulary import Outcome, Role, Ruling

TrialKey = tuple[str, str, str, Role, int]


def ticket(created: Created, seq: int) -> str:
    """Returns a case's name. Keyed by a random pseudonym, it gives away neither time nor order."""
    return sha256(f"{created.crew[0].subject} {seq}".encode()).hexdigest()[:12]


def _key(place: Place) -> TrialKey:
    return place.test, place.setting, place.subject, place.role, place.trial


class Tickets:
    """The tickets of all decisions, withdrawn ones too. Each is made when it is first asked for."""

    def __init__(self) -> None:
        self._unnamed: list[int] = []
        self._seqs: dict[str, int] = {}
        self._in_order: list[str] = []

    def add(self, seq: int) -> None:
        self._unnamed.append(seq)

    def seq_of(self, created: Created, name: str) -> int | None:
        self._catch_up(created)
        return self._seqs.get(name)

    def after(self, created: Created, name: str) -> Iterator[tuple[str, int]]:
        """Yields each ticket with its seq, from the one after `name` round to that one."""
        self._catch_up(created)
        at = bisect_right(order := self._in_order, name)
        return ((each, self._seqs[each]) for each in chain(order[at:], order[:at]))

    def _catch_up(self, created: Created) -> None:
        if new := {ticket(created, seq): seq for seq in self._unnamed}:
            self._seqs |= new
            self._in_order = sorted([*self._in_order, *new])
            self._unnamed.clear()


class Reviews:
    def __init__(self) -> None:
        self.decisions: dict[int, Attempt] = {}  # by seq
        self.rulings: dict[int, tuple[str, Ruling]] = {}  # by seq: who ruled, and how
        # The same, counted by who ruled, how, in which TEST and role, and on which answer.
        self.counts: Counter[tuple[str, Ruling, str, Role, Outcome]] = Counter()
        self.tickets = Tickets()
        self.samples = ReviewSamples()
        self._ruled_at: dict[int, int] = {}  # by seq: that of its ruling
        self._of_trial: dict[TrialKey, list[int]] = defaultdict(list)

    def decided(self, seq: int, attempt: Attempt) -> None:
        self.decisions[seq] = attempt
        self._of_trial[_key(attempt.place)].append(seq)
        self.tickets.add(seq)

    def decisions_at(self, place: Place) -> Sequence[int]:
        """Returns the seqs of the decisions of the TRIAL at that place."""
        return self._of_trial.get(_key(place), ())

    def rule(self, seq: int, operator: str, ruling: Ruling, at: int) -> None:
        self._forget(seq)
        self.rulings[seq], self._ruled_at[seq] = (operator, ruling), at
        self._count(seq, 1)

    def who_ruled(self, place: Place, after: int) -> list[str]:
        """Returns the OPERATORs whose rulings on the TRIAL at that place came after that event."""
        ruled = (seq for seq in self.decisions_at(place) if self._ruled_at.get(seq, 0) > after)
        return [self.rulings[seq][0] for seq in ruled]

    def _forget(self, seq: int) -> None:
        if seq in self.rulings:
            self._count(seq, -1)
            del self.rulings[seq], self._ruled_at[seq]

    def _count(self, seq: int, times: int) -> None:
        place, outcome = self.decisions[seq].place, self.decisions[seq].outcome
        self.counts[*self.rulings[seq], place.test, place.role, outcome] += times

    def withdraw(self, seq: int) -> None:
        self._forget(seq)
        if attempt := self.decisions.pop(seq, None):
            self._of_trial[_key(attempt.place)].remove(seq)

    def forget_ruling(self, place: Place) -> None:
        for seq in self.decisions_at(place):
            self._forget(seq)

    def is_case(self, seq: int) -> bool:
        """Whether that decision is its TRIAL's last."""
        return self._of_trial[_key(self.decisions[seq].place)][-1] == seq

    def why_not_waiting(self, seq: int) -> str:
        """Returns the refusal of a ruling on a case that no longer waits. It names no TRIAL."""
        if seq in self.rulings:
            return "that case was already ruled on, and the first ruling stands"
        return "that case has been taken out of the queue, so it needs no ruling"
