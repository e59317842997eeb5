"""The default bound, `cautious`, and the two-sided interval that goes with it.

Each unit (a person, or a pair of people) contributes the share of its tries that failed. The
bound is the sum of those shares, plus the margin that a Poisson count of the same variance would
have, over the number of units. Variances are taken about zero, not about the mean, so every term
grows with every error and the bound cannot fall when one is added.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import NormalDist
from typing import NamedTuple

from biorig.errors import BadInput

Unit = tuple[str, ...]  # one person, or two


class Interval(NamedTuple):
    low: float
    high: float


def check_confidence(confidence: float) -> None:
    if not 0.5 <= confidence < 1:
        raise BadInput(f"a confidence of {confidence} is not from 0.5 to below 1; 95% is 0.95")


class Moments(NamedTuple):
    """The sums over the units' losses that a bound needs. The rate is total / size."""

    total: float
    variance: float  # of the total, about zero
    unseen: float  # the loss that is feared of a person who was not met: at least the worst seen
    size: float

    def times(self, factor: float) -> "Moments":
        """Returns the moments of a crew that is larger by this factor, and errs alike."""
        return Moments(factor * self.total, factor * self.variance, self.unseen, factor * self.size)

    def upper(self, confidence: float) -> float:
        """Returns the upper bound: the rate p at which p x size = total + margin.

        As a binomial's, the variance shrinks by 1 - p. The left side rises with p and the right
        side falls, so there is one such p.
        """
        if not self.unseen:
            return 0.0
        margin, count = _poisson_margin(confidence), self.variance / self.unseen**2
        low, high = 0.0, 1.0
        for _ in range(50):
            rate = (low + high) / 2
            bound = (self.total + self.unseen * margin(count * (1 - rate))) / self.size
            low, high = (rate, high) if rate < bound else (low, rate)
        return min(1.0, bound)

    def lower(self, confidence: float) -> float:
        """Returns the lower bound: the Wilson-Hilferty quantile of a gamma with these moments."""
        z, rate = NormalDist().inv_cdf(confidence), 0.0
        for _ in range(2 if self.total else 0):  # the second time, with the variance shrunk
            spread = math.sqrt(self.variance * (1 - rate)) / (3 * self.total)
            rate = max(0.0, 1 - spread**2 - z * spread) ** 3 * self.total / self.size
        return rate


def covering(views: Iterable[Moments], confidence: float) -> Interval:
    """Returns the two-sided interval that holds that of each view."""
    check_confidence(confidence)
    each_end = (1 + confidence) / 2
    lows, highs = zip(*((v.lower(each_end), v.upper(each_end)) for v in views), strict=True)
    return Interval(min(lows), max(highs))


def moments_of(losses: Mapping[Unit, float], least_unseen: float, size: int) -> Moments:
    """Returns the moments. Pairs of one person may fail together, so it squares by person."""
    of_person: dict[str, list[float]] = defaultdict(list)
    for unit, loss in losses.items():
        for person in unit:
            of_person[person].append(loss)
    loads = [math.fsum(own) for own in of_person.values()]
    squares, unseen = math.fsum(load**2 for load in loads), max([least_unseen, *loads])
    counted_twice = math.fsum(loss**2 for unit, loss in losses.items() if len(unit) == 2)
    return Moments(math.fsum(losses.values()), squares - counted_twice, unseen, size)


def _poisson_margin(confidence: float) -> Callable[[float], float]:
    """Returns a function for how far a Poisson mean's upper limit lies above a count.

    The count may be a fraction. This is the Cornish-Fisher series for the gamma quantile, with its
    last term set to be exact at zero.
    """
    z, at_zero = NormalDist().inv_cdf(confidence), -math.log1p(-confidence)
    constant = 1 + (z * z - 1) / 3

    def margin(count: float) -> float:
        root = math.sqrt(count + 1)
        return max(at_zero, constant + z * root + (at_zero - constant - z) / root)

    return margin
