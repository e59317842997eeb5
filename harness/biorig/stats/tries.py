"""Counts errors and tries in arrays, and gives their rate with its interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biorig.stats.arrays import Flags, Floats, Numbers, in_pieces
from biorig.stats.bounds import Count, Errors, Interval, Moments, covering
from biorig.stats.comparisons import Labels
from biorig.stats.intervals import Basis, Procedure, find


@dataclass(frozen=True)
class Rate:
    """An error rate, with its counts and its two-sided interval."""

    errors: int
    tries: int
    value: float | None  # None is "not measured"
    interval: Interval | None
    interval_basis: Basis | None = None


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
            return Rate(0, 0, None, None)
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
    def _tried(self) -> Numbers:
        """The unit of each try, sorted."""
        units = self._units(self._rows)
        units.sort()
        return units


class _ArrayCounts(Errors):
    """Errors in arrays, from the unit of each try, sorted, and that of each error."""

    def __init__(self, tried: Numbers, erred: Numbers, of_pairs: bool) -> None:
        super().__init__(of_pairs)
        self.tries = len(tried)
        self._tried = tried
        self._erring, self._errors = np.unique(erred, return_counts=True)

    @property
    def errors(self) -> int:
        return int(self._errors.sum())

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self._tried[1:] != self._tried[:-1])) + bool(self.tries)

    def views(self) -> list[Moments]:
        tried, erring = self._tried, self._erring
        tries = tried.searchsorted(erring, "right") - tried.searchsorted(erring)
        return [
            self._moments(self._errors / tries, 1, self.size),
            self._moments(self._errors.astype(float), 0, self.tries),
        ]

    def of_people(self) -> list[Count]:
        errors = np.zeros_like(self._tries_of_people)
        for side in self._sides(self._erring):
            np.add.at(errors, side, self._errors)
        present = self._tries_of_people > 0
        tries = self._tries_of_people[present]
        return list(zip(errors[present].tolist(), tries.tolist(), strict=True))

    def of_erring_pairs(self) -> Numbers:
        place = np.cumsum(self._tries_of_people > 0) - 1
        return np.column_stack([*(place[side] for side in self._sides(self._erring)), self._errors])

    @cached_property
    def _tries_of_people(self) -> Numbers:
        sides = self._sides(self._tried)
        size = sides[-1].max(initial=0) + 1
        return np.asarray(sum(np.bincount(side, minlength=size) for side in sides))

    def _sides(self, units: Numbers) -> list[Numbers]:
        return [units >> 32, units & 0xFFFFFFFF] if self.of_pairs else [units]

    def _moments(self, losses: Floats, least_unseen: int, size: int) -> Moments:
        loads, variance = losses, losses @ losses
        if self.of_pairs:
            people = np.concatenate(self._sides(self._erring))
            loads = np.bincount(people, np.tile(losses, 2)).astype(float)
            variance = loads @ loads - variance
        unseen = float(loads.max(initial=least_unseen))
        return Moments(float(losses.sum()), float(variance), unseen, size)
