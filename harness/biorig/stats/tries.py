"""Counts errors and tries in arrays, and gives their rate with its interval."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from biorig.stats.arrays import Flags, Floats, Numbers, in_pieces
from biorig.stats.bounds import Count, Errors, Interval, Moments, covering
from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.intervals import Basis, Procedure, find
from biorig.stats.rest import Crossing


@dataclass(frozen=True)
class Rate:
    """An error rate, with its counts and its two-sided interval."""

    errors: int
    tries: int
    value: float | None  # None is "not measured"
    interval: Interval | None
    interval_basis: Basis | None = None


NOT_MEASURED = Rate(0, 0, None, None)


class Tries:
    """The rows that a rate is over, and the people behind each: nobody known, one, or a pair.

    With no confidence there are no intervals, and the people are never looked at.
    """

    def __init__(self, rows: Flags, confidence: float | None, *people: Labels | None) -> None:
        self._rows = rows
        self._confidence = confidence
        self._people = [side for side in people if side is not None]
        self.count = int(np.count_nonzero(rows))

    def rate(self, erring: Flags, procedure: Procedure | None = None) -> Rate:
        """Returns the rate of these tries. `erring` has a flag for each row of the whole table.

        Where nobody is known, the method is the default.
        """
        erring = erring & self._rows
        errors = int(np.count_nonzero(erring))
        if not self.count:
            return NOT_MEASURED
        counts = errors, self.count, errors / self.count
        if self._confidence is None:
            return Rate(*counts, None)
        if not self._people:
            ends = covering([Moments(errors, errors, 1, self.count)], self._confidence)
            basis = Basis("cautious", self._confidence, "presentation", self.count)
            return Rate(*counts, ends, basis)
        found = find(self.errors(erring), procedure or Procedure(), self._confidence)
        assert found
        return Rate(*counts, *found)

    def errors(self, erring: Flags) -> Errors:
        """Returns the tries as `upper_bound` takes them. Their people must be known."""
        return _ArrayCounts(self._tried, self._units(erring & self._rows), len(self._people) == 2)

    def _units(self, rows: Flags) -> Numbers:
        """Returns a number for each row's person, or for its two people in either order."""
        units, done = np.empty(np.count_nonzero(rows), np.int64), 0
        for first, *others in in_pieces([side.codes for side in self._people], rows):
            if others:
                lower = np.minimum(first, others[0]).astype(np.int64)
                first = lower << 32 | np.maximum(first, others[0])
            units[done : done + len(first)] = first
            done += len(first)
        return units

    @cached_property
    def _tried(self) -> "_Tried":
        return _Listed(self._units(self._rows), len(self._people) == 2)


class _CrossedTries(Tries):
    """The non-mated tries of a thinned table, whose rows are only those that may err."""

    def __init__(
        self, rows: Flags, confidence: float | None, table: Comparisons, crossing: Crossing
    ) -> None:
        super().__init__(rows, confidence, table.reference, table.probe)
        self._tried = crossing
        self.count = crossing.tries


def non_mated_tries(comparisons: Comparisons, confidence: float | None) -> Tries:
    """Returns the usable non-mated comparisons.

    For a thinned table, the rates are right at thresholds from its floor up.
    """
    rows = comparisons.classes()[1] & np.isfinite(comparisons.score)
    if rest := comparisons.rest:
        return _CrossedTries(rows, confidence, comparisons, rest.crossing)
    return Tries(rows, confidence, comparisons.reference, comparisons.probe)


class _Tried(Protocol):
    """How often each unit was tried. A unit is one person, or two with the earlier first."""

    @property
    def tries(self) -> int: ...

    @property
    def units(self) -> int: ...

    def of_units(self, sides: list[Numbers]) -> Numbers: ...

    def of_people(self) -> Numbers: ...


class _Listed:
    """The unit of each try."""

    def __init__(self, tried: Numbers, of_pairs: bool) -> None:
        tried.sort()
        self._tried, self._of_pairs = tried, of_pairs
        self.tries = len(tried)

    @cached_property
    def units(self) -> int:
        return int(np.count_nonzero(self._tried[1:] != self._tried[:-1])) + bool(self.tries)

    def of_units(self, sides: list[Numbers]) -> Numbers:
        units = sides[0] << 32 | sides[1] if self._of_pairs else sides[0]
        return self._tried.searchsorted(units, "right") - self._tried.searchsorted(units)

    def of_people(self) -> Numbers:
        sides = _sides(self._tried, self._of_pairs)
        size = sides[-1].max(initial=0) + 1
        return np.asarray(sum(np.bincount(side, minlength=size) for side in sides))


def _sides(units: Numbers, of_pairs: bool) -> list[Numbers]:
    return [units >> 32, units & 0xFFFFFFFF] if of_pairs else [units]


class _ArrayCounts(Errors):
    """Errors in arrays, from the tries and the unit of each error."""

    def __init__(self, tried: _Tried, erred: Numbers, of_pairs: bool) -> None:
        super().__init__(of_pairs)
        self.tries = tried.tries
        self._tried = tried
        units, self._errors = np.unique(erred, return_counts=True)
        self._erring = _sides(units, of_pairs)

    @property
    def errors(self) -> int:
        return int(self._errors.sum())

    @property
    def size(self) -> int:
        return self._tried.units

    def views(self) -> list[Moments]:
        return [
            self._moments(self._errors / self._tried.of_units(self._erring), 1, self.size),
            self._moments(self._errors.astype(float), 0, self.tries),
        ]

    def of_people(self) -> list[Count]:
        tries = self._tries_of_people
        errors = sum(np.bincount(side, self._errors, len(tries)) for side in self._erring)
        own = np.asarray(errors, np.int64)[tries > 0]
        return list(zip(own.tolist(), tries[tries > 0].tolist(), strict=True))

    def of_erring_pairs(self) -> Numbers:
        place = np.cumsum(self._tries_of_people > 0) - 1
        return np.column_stack([*(place[side] for side in self._erring), self._errors])

    @cached_property
    def _tries_of_people(self) -> Numbers:
        return self._tried.of_people()

    def _moments(self, losses: Floats, least_unseen: int, size: int) -> Moments:
        loads, variance = losses, losses @ losses
        if self.of_pairs:
            loads = np.bincount(np.concatenate(self._erring), np.tile(losses, 2)).astype(float)
            variance = loads @ loads - variance
        unseen = float(loads.max(initial=least_unseen))
        return Moments(float(losses.sum()), float(variance), unseen, size)
