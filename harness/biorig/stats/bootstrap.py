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


class Side(NamedTuple):
    """The mated or the non-mated rows of a table. Each has one person behind it, or two."""

    rows: Flags
    scores: Floats
    people: list[Numbers]


def replicates(
    comparisons: Comparisons, curve: Curve, fmrs: Sequence[float], count: int, seed: int
) -> Floats:
    """Returns a row for the EER and each FNMR, with a column for each crew with both classes."""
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
    totals = [_total_of(side, size) for side in sides]
    found = []
    for weights in _crews(random, size, count):
        sums = np.array([total(weights) for total in totals])
        whole = sums.all(axis=0)
        found.append(weighted(sides, curve, fmrs, weights.compress(whole, axis=1), sums[:, whole]))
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


def weighted(
    sides: tuple[Side, Side], curve: Curve, fmrs: Sequence[float], weights: Numbers, totals: Floats
) -> Floats:
    """Returns the figures of the crews with these weights, in which the sides weigh `totals`."""
    crews = weights.shape[1]
    if not crews:
        return np.empty((1 + len(fmrs), 0))
    allowed = [np.array([allowed_errors(fmr, int(total)) for total in totals[1]]) for fmr in fmrs]
    lowest = min([curve.eer_threshold(), *map(curve.threshold_at, fmrs)])
    depth = int(1.6 * curve.false_matches(lowest)) + 256
    mated = _Tail(sides[0], -np.inf, weights)

    def rates(thresholds: Floats) -> tuple[Floats, Floats]:
        missed = totals[0] - mated.matches(thresholds)
        return non_mated.matches(thresholds) / totals[1], missed / totals[0]

    while True:  # deepen the tail until, for every crew, every threshold sought lies within it
        floor = curve.non_mated[-depth] if depth < len(curve.non_mated) else -np.inf
        non_mated = _Tail(sides[1], floor, weights)
        floors = np.full(crews, floor)
        within = all((non_mated.matches(floors) > most).all() for most in allowed)
        if floor == -np.inf or (within and np.greater_equal(*rates(floors)).all()):
            break
        depth *= 2
    steps = np.unique(
        np.concatenate([non_mated.scores, curve.mated[curve.mated >= floor], [np.inf]])
    )

    def first(holds: Callable[[Floats], Flags]) -> Numbers:
        """Returns, for each crew, the lowest step at which something holds. The last does."""
        low, high = np.zeros(crews, int), np.full(crews, len(steps) - 1)
        while (low < high).any():
            middle = (low + high) // 2
            held = holds(steps[middle])
            low, high = np.where(held, low, middle + 1), np.where(held, middle, high)
        return high

    def fnmr(most: Numbers) -> Floats:
        return rates(steps[first(lambda thresholds: non_mated.matches(thresholds) <= most)])[1]

    crossed = first(lambda thresholds: np.less(*rates(thresholds)))
    eer = on_diagonal(rates(steps[crossed - 1]), rates(steps[crossed]))
    return np.array([eer, *map(fnmr, allowed)])


class _Tail:
    """The scores at or above a floor, with each crew's running weight at every few of them."""

    def __init__(self, side: Side, floor: float, weights: Numbers) -> None:
        rows = np.flatnonzero((side.scores >= floor) & side.rows)
        rows = rows[np.argsort(side.scores[rows])]
        self.scores = side.scores[rows]
        self._people = [people[rows[::-1]] for people in side.people]  # from the top down
        self._weights = weights
        self._stride = max(32, len(rows) // 2048)
        self._running = np.zeros((len(rows) // self._stride + 1, weights.shape[1]), np.int64)
        for block in range(len(self._running) - 1):
            span = slice(block * self._stride, (block + 1) * self._stride)
            each = _product([weights[people[span]] for people in self._people])
            self._running[block + 1] = self._running[block] + each.sum(axis=0, dtype=np.uint32)

    def matches(self, thresholds: Floats) -> Numbers:
        """Returns, for each crew, the weight of the scores at or above its own threshold."""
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
