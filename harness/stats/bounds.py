"""Confidence bounds on an error rate, with the person as the unit. Plain Python, for verdicts.

Each unit (a person, or a pair of people) contributes the share of its tries that failed. The
bound is the sum of those shares, plus the margin that a Poisson count of the same variance would
have, over the number of units. Variances are taken about zero, not about the mean, so every term
grows with every error and the bound cannot fall when one is added.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import NormalDist
from typing import Literal, NamedTuple

from harness.errors import BadInput

Method = Literal["cautious", "iso", "fido", "exact"]
Count = tuple[int, int]  # errors, tries
Unit = tuple[str, ...]  # one person, or two

MAX_UNITS = 10**12


class Interval(NamedTuple):
    low: float
    high: float


class Counts:
    """Errors and tries for each unit that has a try. A bound reads only those with an error."""

    def __init__(self, of_pairs: bool) -> None:
        self.of_pairs = of_pairs
        self.units: dict[Unit, Count] = {}
        self.erring: dict[Unit, Count] = {}
        self.tries = 0
        self.bounds: dict[tuple[float, Method, int], float] = {}  # found since the last change

    @property
    def errors(self) -> int:
        return sum(errors for errors, _ in self.erring.values())

    def add(self, one: str, other: str, errors: int, tries: int) -> None:
        """A with B and B with A are one unit, and A with A is A. Negative numbers take away."""
        if not tries:
            return
        unit = (one,) if one == other else (one, other) if one < other else (other, one)
        self.tries += tries
        self.bounds.clear()
        if earlier := self.units.pop(unit, None):
            self.erring.pop(unit, None)
            errors, tries = earlier[0] + errors, earlier[1] + tries
        if tries:
            self.units[unit] = errors, tries
        if errors:
            self.erring[unit] = errors, tries

    def numbered(self) -> dict[tuple[int, ...], Count]:
        """In an order that does not depend on that in which they were added."""
        if not self.of_pairs:
            return {(n,): count for n, count in enumerate(sorted(self.units.values()))}
        names = sorted({name for unit in self.units for name in unit})
        number = {name: n for n, name in enumerate(names)}.__getitem__
        return {tuple(map(number, unit)): count for unit, count in self.units.items()}


def by_person(counts: Iterable[Count]) -> Counts:
    """From (errors, tries) for each person, over all their fingers, in any order."""
    found = Counts(of_pairs=False)
    for number, count in enumerate(counts):
        found.add(str(number), str(number), *count)
    return found


def by_pair(counts: Mapping[tuple[str, str], Count]) -> Counts:
    """From (errors, tries) for each ordered pair of people."""
    found = Counts(of_pairs=True)
    for pair, count in counts.items():
        found.add(*pair, *count)
    return found


def upper_bound(
    counts: Counts, confidence: float, method: Method = "cautious", seed: int = 0
) -> float | None:
    """One-sided. None when nothing was tried. Only FIDO's method uses the seed."""
    check_confidence(confidence)
    if not counts.units:
        return None
    if (how := (confidence, method, seed)) not in counts.bounds:
        counts.bounds[how] = _upper_bound(counts, *how)
    return counts.bounds[how]


def _upper_bound(counts: Counts, confidence: float, method: Method, seed: int) -> float:
    if method == "fido" and counts.erring:  # without errors, both methods are -ln(1 - c) / N
        from harness.stats.fido import bootstrap_bound

        return bootstrap_bound(counts.numbered(), confidence, seed)
    return max(view.upper(confidence) for view in _views(counts))


def flawless_bound(units: int, tries: int, confidence: float, method: Method) -> float:
    """Returns the bound that a method gives where there is no error."""
    if method == "exact":
        return -math.expm1(math.log1p(-confidence) / tries)
    return min(-math.log1p(-confidence) / units, 1)


def flawless_units(
    at_most: float, tries_each: float, confidence: float, method: Method
) -> int | None:
    """Returns how many units without an error bring the bound within `at_most`, if any can."""
    return _least(lambda n: flawless_bound(n, int(n * tries_each), confidence, method) <= at_most)


def units_needed(counts: Counts, at_most: float, confidence: float) -> int | None:
    """Returns how many units that err as these do bring the default bound within `at_most`."""
    views = _views(counts)

    def is_enough(units: int) -> bool:
        scaled = (view.times(units / len(counts.units)) for view in views)
        return all(view.upper(confidence) <= at_most for view in scaled)

    return _least(is_enough)


def _least(is_enough: Callable[[int], bool]) -> int | None:
    sizes = range(1, MAX_UNITS + 1)
    place = bisect_left(sizes, True, key=is_enough)
    return sizes[place] if place < len(sizes) else None


def interval(counts: Counts, confidence: float = 0.95) -> Interval | None:
    """Two-sided, with half of the doubt at each end. None when nothing was tried."""
    return covering(_views(counts), confidence) if counts.units else None


def check_confidence(confidence: float) -> None:
    if not 0.5 <= confidence < 1:
        raise BadInput(f"a confidence of {confidence} is not from 0.5 to below 1; 95% is 0.95")


class Moments(NamedTuple):
    """All that a bound needs to know of the units' losses. The rate is total / size."""

    total: float
    variance: float  # of the total, about zero
    unseen: float  # the loss that is feared of a person who was not met: at least the worst seen
    size: float

    def times(self, factor: float) -> "Moments":
        """Returns those of a crew that is larger by this factor, and errs alike."""
        return Moments(factor * self.total, factor * self.variance, self.unseen, factor * self.size)

    def upper(self, confidence: float) -> float:
        """The rate p at which p x size = total + margin. As a binomial's, the variance shrinks
        by 1 - p. The left side rises with p and the right side falls, so there is one such p."""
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
        """The Wilson-Hilferty quantile of a gamma distribution with these moments."""
        z, rate = NormalDist().inv_cdf(confidence), 0.0
        for _ in range(2 if self.total else 0):  # the second time, with the variance shrunk
            spread = math.sqrt(self.variance * (1 - rate)) / (3 * self.total)
            rate = max(0.0, 1 - spread**2 - z * spread) ** 3 * self.total / self.size
        return rate


def covering(views: Iterable[Moments], confidence: float) -> Interval:
    """The two-sided interval that holds that of each view."""
    check_confidence(confidence)
    each_end = (1 + confidence) / 2
    lows, highs = zip(*((v.lower(each_end), v.upper(each_end)) for v in views), strict=True)
    return Interval(min(lows), max(highs))


def _views(counts: Counts) -> tuple[Moments, Moments]:
    """Units weighed alike, and by their tries. With equal tries the first is the wider."""
    shares = {unit: errors / tries for unit, (errors, tries) in counts.erring.items()}
    errors = {unit: count[0] for unit, count in counts.erring.items()}
    return (
        _moments(shares, 1, len(counts.units)),
        _moments(errors, 0, counts.tries),
    )


def _moments(losses: Mapping[Unit, float], least_unseen: float, size: int) -> Moments:
    """Pairs that share a person may fail together, so losses are squared person by person."""
    of_person: dict[str, list[float]] = defaultdict(list)
    for unit, loss in losses.items():
        for person in unit:
            of_person[person].append(loss)
    loads = [math.fsum(own) for own in of_person.values()]
    squares, unseen = math.fsum(load**2 for load in loads), max([least_unseen, *loads])
    counted_twice = math.fsum(loss**2 for unit, loss in losses.items() if len(unit) == 2)
    return Moments(math.fsum(losses.values()), squares - counted_twice, unseen, size)


def _poisson_margin(confidence: float) -> Callable[[float], float]:
    """How far the upper limit of a Poisson mean lies above a count, which may be a fraction.

    The Cornish-Fisher series for the gamma quantile, with its last term set to be exact at zero.
    """
    z, at_zero = NormalDist().inv_cdf(confidence), -math.log1p(-confidence)
    constant = 1 + (z * z - 1) / 3

    def margin(count: float) -> float:
        root = math.sqrt(count + 1)
        return max(at_zero, constant + z * root + (at_zero - constant - z) / root)

    return margin
