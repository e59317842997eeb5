"""Two-sided intervals by each method, and how each one was found."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from biorig.stats import bounds
from biorig.stats.bounds import Errors, Interval, Method

CONFIDENCE = 0.95
WIDE = 2  # times the width over presentations, beyond which that interval is given too

Unit = Literal["person", "pair", "presentation"]


@dataclass(frozen=True)
class Basis:
    """How an interval was found. Journals store it, so its fields keep their names for good."""

    method: Method | Literal["threshold"]  # the last is for a threshold found from the scores
    confidence: float  # two-sided
    unit: Unit  # what is taken to be independent
    units: int | None  # None where the record does not say
    over_presentations: tuple[float, float] | None = None  # where few people make it wide


class Found(NamedTuple):
    interval: Interval
    basis: Basis


class Procedure(NamedTuple):
    """How to find an interval. Only `fido` uses the seed."""

    method: Method = "cautious"
    seed: int = 0


def interval(
    counts: Errors, confidence: float = CONFIDENCE, method: Method = "cautious", seed: int = 0
) -> Interval | None:
    """Returns the two-sided interval, with half of the doubt at each end, or None without tries."""
    bounds.check_confidence(confidence)
    if not counts.tries:
        return None
    if method == "cautious":
        return bounds.covering(counts.views(), confidence)
    independent = over_presentations(counts.errors, counts.tries, confidence)
    if method == "exact":
        return independent
    # These two go by how much people differ, and would have no width where all fare alike.
    each_end = (1 + confidence) / 2
    unseen = bounds.flawless_bound(counts.size, counts.tries, each_end, method)
    low, high = independent
    if 0 < counts.errors < counts.tries:
        ends = bounds.quantiles(counts, (1 - each_end, each_end), method, seed)
        low, high = min(low, ends[0]), max(high, ends[1])
    return Interval(max(min(low, 1 - unseen), 0.0), min(max(high, unseen), 1.0))


def over_presentations(errors: int, tries: int, confidence: float) -> Interval:
    """Returns Clopper and Pearson's interval, which takes every try as independent."""
    each_end = (1 + confidence) / 2
    return Interval(
        1 - binomial_limit(tries - errors, tries, each_end), binomial_limit(errors, tries, each_end)
    )


@lru_cache(1024)  # the species of one TEST often have the same counts
def binomial_limit(errors: int, tries: int, confidence: float) -> float:
    """Returns the rate at which so few errors have a chance of 1 - confidence, 1/4 at most.

    It is `bounds.clopper_pearson` to six digits, without the wait for scipy to load.
    """
    ways = math.lgamma(tries + 1) - math.lgamma(errors + 1) - math.lgamma(tries - errors + 1)

    def newton(rate: float) -> float:
        """Returns how far the tangent there puts the limit beyond a rate."""
        exactly = math.exp(ways + errors * math.log(rate) + (tries - errors) * math.log1p(-rate))
        total = term = exactly
        for count in range(errors, 0, -1):  # each term is smaller than the last
            term *= count * (1 - rate) / ((tries - count + 1) * rate)
            total += term
            if term <= total * 1e-12:
                break
        return (total - 1 + confidence) * (1 - rate) / ((tries - errors) * exactly)

    if errors == tries:
        return 1.0
    if errors == tries - 1:
        return float(confidence ** (1 / tries))
    # The chance is convex from here on, so each step stays short of the limit.
    rate = max(errors / (tries - 1), 1e-300)
    while (step := newton(rate)) > 1e-12 * rate:
        rate += step
    return rate + step


def find(counts: Errors, procedure: Procedure, confidence: float = CONFIDENCE) -> Found | None:
    """Returns the interval with its basis, or None without tries."""
    if not (ends := interval(counts, confidence, *procedure)):
        return None
    if procedure.method == "exact":
        return Found(ends, Basis("exact", confidence, "presentation", counts.tries))
    low, high = over_presentations(counts.errors, counts.tries, confidence)
    is_wide = ends == (0, 1) or ends.high - ends.low > WIDE * (high - low)
    beside = (low, high) if is_wide else None
    unit: Unit = "pair" if counts.of_pairs else "person"
    return Found(ends, Basis(procedure.method, confidence, unit, counts.size, beside))


def propagated(
    function: Callable[..., float], values: Sequence[float], intervals: Sequence[Sequence[float]]
) -> Interval:
    """Returns the interval of a function of independent rates, by Newcombe's square-and-add rule.

    The function must be monotonic in each rate.
    """
    value, down, up = function(*values), [], []
    for n, ends in enumerate(intervals):
        moved = [function(*values[:n], end, *values[n + 1 :]) - value for end in ends]
        down.append(min(moved))
        up.append(max(moved))
    return Interval(value - math.hypot(*down), value + math.hypot(*up))
