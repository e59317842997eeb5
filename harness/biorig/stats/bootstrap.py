"""Bootstraps the EER, and the FNMR at an FMR, by drawing crews again from the same people.

A drawn crew is a weight for each person, and a pair weighs the product of its two. No score is
copied, and only those near or above the thresholds are summed. The figures are exactly those of
resampling in full, ties included.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from biorig.stats.arrays import Flags, Floats, Numbers, in_pieces
from biorig.stats.comparisons import Comparisons
from biorig.stats.curve import Curve, allowed_errors, on_diagonal

DENSE_PEOPLE = 3000  # up to here a table of all pairs is small, and quicker than a sparse one
BAGS = 1000  # scores of unknown people are dealt into this many, which are drawn in their place
CELLS = 1 << 23  # people x replicates, at one time


class Sorted(NamedTuple):
    scores: Floats  # rising
    people: list[Numbers]  # from the top down


class Side(NamedTuple):
    """The mated or the non-mated rows of a table. Each has one person behind it, or two."""

    rows: Flags
    scores: Floats
    people: list[Numbers]

    def sorted_from(self, floor: float) -> Sorted:
        rows = np.flatnonzero((self.scores >= floor) & self.rows)
        rows = rows[np.argsort(self.scores[rows])]
        return Sorted(self.scores[rows], [people[rows[::-1]] for people in self.people])


def replicates(
    comparisons: Comparisons,
    curve: Curve,
    fmrs: Sequence[float],
    count: int,
    seed: int,
    deepest: float = np.inf,
) -> Floats:
    """Returns a row for the EER and each FNMR, with a column for each crew with both classes.

    A figure is NaN where a thinned table's rows do not reach down to that crew's threshold, and
    where its own threshold has more than `deepest` false matches.
    """
    random = np.random.default_rng(seed)
    similarity, usable = comparisons.similarity(), np.isfinite(comparisons.score)
    mated, non_mated = (rows & usable for rows in comparisons.classes())
    people: list[Numbers]
    if comparisons.reference is None:
        size = BAGS
        people = [random.integers(size, size=len(usable), dtype=np.int32)]
    else:
        size = len(comparisons.reference.names)
        people = [side.codes for side in (comparisons.reference, comparisons.probe) if side]
    sides = Side(mated, similarity, people[:1]), Side(non_mated, similarity, people)
    rest = comparisons.rest
    totals = _total_of(sides[0], size), rest.crossing.weighed if rest else _total_of(sides[1], size)
    # Below the lowest mated score, no FNMR changes.
    thresholds = np.maximum(
        [curve.eer_threshold(), *map(curve.threshold_at, fmrs)], curve.mated[:1]
    )
    is_sought = (thresholds > comparisons.floor) & (curve.false_matches(thresholds) <= deepest)
    if not is_sought.any():
        return np.full((len(is_sought), count), np.nan)
    search = Search(sides, curve, fmrs, is_sought, thresholds[is_sought].min(), comparisons.floor)
    found = []
    for weights in _crews(random, size, count):
        sums = np.array([total(weights) for total in totals])
        whole = sums.all(axis=0)
        found.append(search.figures(weights.compress(whole, axis=1), sums[:, whole]))
    return np.hstack(found)


def _crews(random: "np.random.Generator", size: int, count: int) -> Iterator[Numbers]:
    """Yields how often each person (row) is drawn into each crew (column)."""
    step = max(1, min(1000, CELLS // size))
    for done in range(0, count, step):
        drawn = random.integers(size, size=(min(step, count - done), size), dtype=np.int32)
        yield np.array([np.bincount(crew, minlength=size) for crew in drawn], np.uint16).T.copy()


def _total_of(side: Side, size: int) -> Callable[[Numbers], Floats]:
    """Returns a function that gives each crew's total weight of a side's scores."""
    pieces = in_pieces(side.people, side.rows)
    if len(side.people) == 1:
        tries = np.sum([np.bincount(own, minlength=size) for (own,) in pieces], 0, dtype=float)
        return lambda weights: tries @ weights
    if size <= DENSE_PEOPLE:
        pairs = np.zeros((size, size))
        for first, second in pieces:
            pairs += np.bincount(first * size + second, minlength=size**2).reshape(size, size)
        return lambda weights: (weights * (pairs @ weights)).sum(axis=0)
    from scipy.sparse import csr_array

    tables = [csr_array((np.ones(len(a), np.float32), (a, b)), (size, size)) for a, b in pieces]

    def total(weights: Numbers) -> Floats:
        narrow = weights.astype(np.float32)  # exact up to 16 million, and twice as quick
        return np.asarray(
            sum(np.einsum("pc,pc->c", narrow, t @ narrow, dtype=float) for t in tables)
        )

    return total


class Search:
    """Finds the figures of drawn crews, in a tail of the non-mated scores that is deep enough."""

    def __init__(
        self,
        sides: tuple[Side, Side],
        curve: Curve,
        fmrs: Sequence[float],
        is_sought: Flags,  # the EER, and the FNMR at each FMR
        lowest: float,  # of those figures' thresholds
        floor: float,  # below which rows are lacking
    ) -> None:
        self._side, self._curve, self._fmrs = sides[1], curve, fmrs
        self._is_sought, self._last_floor = is_sought, floor
        self._mated = sides[0].sorted_from(-np.inf)
        self._deepen(int(1.4 * curve.false_matches(lowest)) + 256)

    def figures(self, weights: Numbers, totals: Floats) -> Floats:
        """Returns the figures of crews with these weights, in which the sides weigh `totals`."""
        crews = weights.shape[1]
        if not crews:
            return np.empty((len(self._is_sought), 0))
        allowed = [np.array([allowed_errors(fmr, int(n)) for n in totals[1]]) for fmr in self._fmrs]
        mated = _Tail(self._mated, weights)

        def rates(thresholds: Floats) -> tuple[Floats, Floats]:
            missed = totals[0] - mated.matches(thresholds)
            return non_mated.matches(thresholds) / totals[1], missed / totals[0]

        while True:  # until, for every crew, what is sought lies within the tail
            non_mated, floors = _Tail(self._tail, weights), np.full(crews, self._floor)
            matches, at_floor = non_mated.matches(floors), rates(floors)
            within = np.array([np.greater_equal(*at_floor), *(matches > n for n in allowed)])
            within |= at_floor[1] == 0
            if self._floor == self._last_floor or within[self._is_sought].all():
                break
            self._deepen(2 * self._depth)

        def fnmr(most: Numbers) -> Floats:
            place = self._first(lambda thresholds: non_mated.matches(thresholds) <= most, crews)
            return rates(self._steps[place])[1]

        def eer() -> Floats:
            crossed = self._first(lambda thresholds: np.less(*rates(thresholds)), crews)
            ends = (rates(self._steps[place]) for place in (crossed - 1, crossed))
            return np.asarray(on_diagonal(*ends))

        found = np.full(within.shape, np.nan)
        for row in np.flatnonzero(self._is_sought & within.all(axis=1)):
            found[row] = fnmr(allowed[row - 1]) if row else eer()
        return found

    def _deepen(self, depth: int) -> None:
        curve, self._depth = self._curve, depth
        floor = curve.after(depth - 1) if depth < curve.non_mated_count else -np.inf
        self._floor = floor = max(floor, self._last_floor)
        self._tail = self._side.sorted_from(floor)
        mated = curve.mated[curve.mated >= floor]
        self._steps = np.unique(np.concatenate([self._tail.scores, mated, [np.inf]]))

    def _first(self, holds: Callable[[Floats], Flags], crews: int) -> Numbers:
        """Returns, for each crew, the lowest step at which something holds. The last does."""
        low, high = np.zeros(crews, int), np.full(crews, len(self._steps) - 1)
        while (low < high).any():
            middle = (low + high) // 2
            held = holds(self._steps[middle])
            low, high = np.where(held, low, middle + 1), np.where(held, middle, high)
        return high


class _Tail:
    """Sorted scores, with each crew's running weight at every few of them."""

    def __init__(self, rows: Sorted, weights: Numbers) -> None:
        self.scores, self._people = rows
        self._weights = weights
        self._stride = max(32, len(self.scores) // 2048)
        blocks = len(self.scores) // self._stride
        self._running = np.zeros((blocks + 1, weights.shape[1]), np.int64)
        for block in range(blocks):
            span = slice(block * self._stride, (block + 1) * self._stride)
            each = _product([weights[people[span]] for people in self._people])
            self._running[block + 1] = self._running[block] + each.sum(axis=0, dtype=np.uint32)

    def matches(self, thresholds: Floats) -> Numbers:
        """Returns, for each crew, the weight of the scores at or above its own threshold."""
        if not len(self.scores):
            return np.zeros(len(thresholds), np.int64)
        count = len(self.scores) - self.scores.searchsorted(thresholds)
        crew, block = np.arange(len(count)), count // self._stride
        rest = block * self._stride + np.arange(self._stride)[:, None]
        each = _product(
            [
                self._weights.take(people.take(rest, mode="clip") * len(crew) + crew)
                for people in self._people
            ]
        )
        found: Numbers = self._running[block, crew] + (each * (rest < count)).sum(0, dtype=np.int64)
        return found


def _product(factors: list[Numbers]) -> Numbers:
    return factors[0] * factors[1] if len(factors) == 2 else factors[0]
