"""The difference between two versions' rates on the same people, with its interval and p-value.

A difference is, to first order, a sum of shares: one for each person, and one for each pair of
people. Its variance comes from how large those shares are, so whatever is alike in a person's
results under both versions cancels, and their many rows count as one.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from biorig.stats.arrays import Floats, Numbers
from biorig.stats.bounds import Interval, flawless_bound


@dataclass(frozen=True)
class Difference:
    """One rate of two versions."""

    a: float
    b: float
    difference: float  # B less A
    interval: Interval
    p_value: float  # two-sided
    people_differing: int  # whose errors are not the same under both


@dataclass(frozen=True, eq=False)
class Tally:
    """One version's errors and tries for each person. Those of a pair count for both its people."""

    errors: Numbers | Floats
    tries: Numbers
    pairs: Numbers | None = None  # for a rate over pairs: a number for each error's pair

    @property
    def total(self) -> int:
        return int(self.tries.sum()) // (1 if self.pairs is None else 2)

    @property
    def count(self) -> float:
        return float(self.errors.sum()) if self.pairs is None else len(self.pairs)

    @property
    def rate(self) -> float:
        return self.count / self.total


@dataclass(frozen=True, eq=False)
class Shares:
    """What each person, and each pair, adds to a difference."""

    of_people: Floats  # with those of their pairs
    of_pairs: float = 0.0  # the sum of the pairs' squares

    @classmethod
    def of(
        cls, a: Tally, b: Tally, weights: tuple[float, float], about: tuple[float, float]
    ) -> Self:
        """Returns the shares of B's errors less A's, each weighted and taken about a rate."""
        first, second = (
            weight * (each.errors - rate * each.tries)
            for each, weight, rate in zip((a, b), weights, about, strict=True)
        )
        of_a, of_b = _by_pair(a, b)
        return cls(second - first, float(np.square(weights[1] * of_b - weights[0] * of_a).sum()))

    @classmethod
    def of_rates(cls, a: Tally, b: Tally, weights: tuple[float, float] = (1, 1)) -> Self:
        """Returns the shares of B's rate less A's.

        People's errors are taken about the rate of both versions, so that a few who all change
        alike show no certainty. Pairs' are not, as that would count the difference four times.
        """
        common = (a.count + b.count) / (a.total + b.total)
        about = (common, common) if a.pairs is None else (a.rate, b.rate)
        return cls.of(a, b, (weights[0] / a.total, weights[1] / b.total), about)

    def __add__(self, other: "Shares") -> "Shares":
        return Shares(self.of_people + other.of_people, self.of_pairs + other.of_pairs)

    @property
    def variance(self) -> float:
        """A pair is in the shares of two people, so its square is taken off once."""
        return max(float(self.of_people @ self.of_people) - self.of_pairs, self.of_pairs)


class Discord(NamedTuple):
    """How many fare otherwise under one version than under the other."""

    people: int
    independent: int  # people or, if they are fewer, pairs
    among: int  # people, or pairs

    @classmethod
    def of(cls, a: Tally, b: Tally, pairs: int | None = None) -> Self:
        """`pairs` is how many met, for a rate over pairs."""
        people = int(np.count_nonzero(a.errors != b.errors))
        if pairs is None:
            return cls(people, people, int(np.count_nonzero(a.tries + b.tries)))
        return cls(people, min(people, int(np.count_nonzero(np.subtract(*_by_pair(a, b))))), pairs)


def difference_of(
    a: float, b: float, variance: float, discord: Discord, confidence: float, of_ties: float = 0
) -> Difference:
    """Returns B less A. Its interval leaves out 0 just when p is below 1 - confidence.

    `of_ties` is the part of the difference that breaking ties would remove. The rest is tested.
    """
    difference, error, each_end = b - a, math.sqrt(variance), (1 + confidence) / 2
    margin = NormalDist().inv_cdf(each_end) * error
    untied = difference - of_ties
    low, high = min(untied - margin, difference), max(untied + margin, difference)
    agree = error and untied * difference > 0
    normal = math.erfc(abs(untied) / error / math.sqrt(2)) if agree else 1.0
    # By chance alone, all who differ would lean the same way so often.
    least = min(1.0, 2.0 ** (1 - discord.independent))
    if least >= 1 - confidence or not error:  # too few to show how far people can differ
        unseen = flawless_bound(discord.among, discord.among, each_end, "cautious")
        low, high = min(low, min(difference, 0) - unseen), max(high, max(difference, 0) + unseen)
    ends = Interval(max(low, -1.0), min(high, 1.0))
    return Difference(a, b, difference, ends, max(normal, least), discord.people)


def _by_pair(a: Tally, b: Tally) -> tuple[Numbers, Numbers]:
    """Returns each version's errors, for every pair that errs under either."""
    if a.pairs is None or b.pairs is None:
        return np.empty(0, int), np.empty(0, int)
    pairs, places = np.unique(np.append(a.pairs, b.pairs), return_inverse=True)
    of_a, of_b = (np.bincount(p, minlength=len(pairs)) for p in np.split(places, [len(a.pairs)]))
    return of_a, of_b
