"""A rate with its counts and its interval: the bounds of `bounds.py`, from arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.stats.arrays import Flags, Floats, Numbers, in_pieces
from harness.stats.bounds import Interval, Moments, covering
from harness.stats.comparisons import Labels


@dataclass(frozen=True)
class Rate:
    errors: int
    tries: int
    value: float | None  # None is "not measured"
    interval: Interval | None


class Tries:
    """Some rows of a table, and the people behind each: nobody known, one, or a pair.

    With no confidence there are no intervals, and the people are never looked at.
    """

    def __init__(self, rows: Flags, confidence: float | None, *people: Labels | None) -> None:
        self._rows = rows
        self._confidence = confidence
        self._people = [side for side in people if side is not None]
        self.count = int(np.count_nonzero(rows))

    def rate(self, erring: Flags) -> Rate:
        """`erring` has a flag for each row of the whole table."""
        erring = erring & self._rows
        errors = int(np.count_nonzero(erring))
        if not self.count:
            return Rate(0, 0, None, None)
        if self._confidence is None:
            return Rate(errors, self.count, errors / self.count, None)
        views = self._views(erring) if self._people else [Moments(errors, errors, 1, self.count)]
        return Rate(errors, self.count, errors / self.count, covering(views, self._confidence))

    def _units(self, rows: Flags) -> Numbers:
        """A number for each row's person, or for its two people in either order."""
        units, done = np.empty(np.count_nonzero(rows), np.int64), 0
        for first, *others in in_pieces([side.codes for side in self._people], rows):
            if others:
                lower = np.minimum(first, others[0]).astype(np.int64)
                first = lower << 32 | np.maximum(first, others[0])
            units[done : done + len(first)] = first
            done += len(first)
        return units

    @cached_property
    def _tried(self) -> tuple[Numbers, int]:
        """The unit of each try, sorted, and how many units there are."""
        units = self._units(self._rows)
        units.sort()
        return units, int(np.count_nonzero(units[1:] != units[:-1])) + 1

    def _views(self, erring: Flags) -> list[Moments]:
        tried, size = self._tried
        units, errors = np.unique(self._units(erring), return_counts=True)
        tries = tried.searchsorted(units, "right") - tried.searchsorted(units)
        return [
            self._moments(units, errors / tries, 1, size),
            self._moments(units, errors.astype(float), 0, self.count),
        ]

    def _moments(self, units: Numbers, losses: Floats, least_unseen: int, size: int) -> Moments:
        loads, variance = losses, losses @ losses
        if len(self._people) == 2:
            people = np.append(units >> 32, units & 0xFFFFFFFF)
            loads = np.bincount(people, np.tile(losses, 2)).astype(float)
            variance = loads @ loads - variance
        unseen = float(loads.max(initial=least_unseen))
        return Moments(float(losses.sum()), float(variance), unseen, size)
