"""Confidence bounds on an error rate, by each method that a criterion can name.

This is plain Python, so that a verdict loads numpy and scipy only for a method that needs them.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Literal, NamedTuple

from biorig.errors import BadInput

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Method = Literal["cautious", "iso", "fido", "exact"]
Unit = tuple[str, ...]  # one person, or two
Count = tuple[int, int]  # errors, tries

MAX_UNITS = 10**12


class Interval(NamedTuple):
    low: float
    high: float


def check_confidence(confidence: float) -> None:
    if not 0.5 <= confidence < 1:
        raise BadInput(f"a confidence of {confidence} is not from 0.5 to below 1; 95% is 0.95")


class Moments(NamedTuple):
    """The sums over the units' losses that the `cautious` bound needs. The rate is total / size.

    Each unit (a person, or a pair of people) contributes the share of its tries that failed. The
    bound is the sum of those shares, plus the margin that a Poisson count of the same variance
    would have, over the number of units. Variances are taken about zero, not about the mean, so
    every term grows with every error and the bound cannot fall when one is added.
    """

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


class Errors(ABC):
    """A rate's errors and tries by unit, as the bounds need them: a person, or a pair."""

    def __init__(self, of_pairs: bool) -> None:
        self.of_pairs = of_pairs
        self.tries = 0
        self.bounds: dict[tuple[float, Method, int], float] = {}  # found since the last change

    @property
    @abstractmethod
    def errors(self) -> int: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of units that have a try."""

    @abstractmethod
    def views(self) -> Sequence[Moments]:
        """Returns the moments of the units weighed alike, and weighed by their tries."""

    @abstractmethod
    def of_people(self) -> Sequence[Count]:
        """Returns each person's errors and tries. Those of a pair count for both its people."""

    @abstractmethod
    def of_erring_pairs(self) -> "ArrayLike":
        """Returns a row for each pair that errs: two places in `of_people`, and its errors."""


class Counts(Errors):
    """Errors and tries for each unit that has a try, kept up to date as TRIALs come."""

    def __init__(self, of_pairs: bool) -> None:
        super().__init__(of_pairs)
        self.units: dict[Unit, Count] = {}
        self.erring: dict[Unit, Count] = {}
        self._people: dict[str, Count] = {}  # so that no verdict takes a pass over every pair

    @property
    def errors(self) -> int:
        return sum(errors for errors, _ in self.erring.values())

    @property
    def size(self) -> int:
        return len(self.units)

    def add(self, one: str, other: str, errors: int, tries: int) -> None:
        """Adds to the counts of a person (A with A), or a pair in any order. Negatives remove."""
        if not tries:
            return
        unit = (one,) if one == other else (one, other) if one < other else (other, one)
        self.tries += tries
        self.bounds.clear()
        for person in unit:
            erred, tried = self._people.pop(person, (0, 0))
            if tried + tries:
                self._people[person] = erred + errors, tried + tries
        if earlier := self.units.pop(unit, None):
            self.erring.pop(unit, None)
            errors, tries = earlier[0] + errors, earlier[1] + tries
        if tries:
            self.units[unit] = errors, tries
        if errors:
            self.erring[unit] = errors, tries

    def views(self) -> tuple[Moments, Moments]:
        shares = {unit: errors / tries for unit, (errors, tries) in self.erring.items()}
        errors = {unit: count[0] for unit, count in self.erring.items()}
        return moments_of(shares, 1, self.size), moments_of(errors, 0, self.tries)

    def of_people(self) -> list[Count]:
        return list(self._people.values())

    def of_erring_pairs(self) -> list[tuple[int, int, int]]:
        place = {person: n for n, person in enumerate(self._people)}
        return [(place[pair[0]], place[pair[-1]], count[0]) for pair, count in self.erring.items()]


def by_person(counts: Iterable[Count]) -> Counts:
    """Returns Counts from (errors, tries) for each person, over all their fingers."""
    found = Counts(of_pairs=False)
    for number, count in enumerate(counts):
        found.add(str(number), str(number), *count)
    return found


def by_pair(counts: Mapping[tuple[str, str], Count]) -> Counts:
    """Returns Counts from (errors, tries) for each ordered pair of people."""
    found = Counts(of_pairs=True)
    for pair, count in counts.items():
        found.add(*pair, *count)
    return found


def upper_bound(
    counts: Errors, confidence: float, method: Method = "cautious", seed: int = 0
) -> float | None:
    """Returns the one-sided bound, or None when nothing was tried. Only `fido` uses the seed.

    It is never below the rate itself, nor below what the same tries give without an error.
    """
    check_confidence(confidence)
    if not counts.tries:
        return None
    if (how := (confidence, method, seed)) not in counts.bounds:
        bound = flawless_bound(counts.size, counts.tries, confidence, method)
        if errors := counts.errors:
            bound = max(bound, errors / counts.tries, _by_method(counts, *how))
        counts.bounds[how] = min(bound, 1.0)
    return counts.bounds[how]


def _by_method(counts: Errors, confidence: float, method: Method, seed: int) -> float:
    match method:
        case "cautious":
            return max(view.upper(confidence) for view in counts.views())
        case "exact":
            return clopper_pearson(counts.errors, counts.tries, confidence)
        case _:
            return quantiles(counts, [confidence], method, seed)[0]


def quantiles(
    counts: Errors, levels: Sequence[float], method: Literal["iso", "fido"], seed: int
) -> list[float]:
    """Returns quantiles of a rate that has errors, from how much its people differ."""
    if method == "iso":
        return [_iso(counts, level) for level in levels]
    from biorig.stats.fido_bound import percentiles

    pairs = counts.of_erring_pairs() if counts.of_pairs else None
    return percentiles(counts.of_people(), pairs, levels, seed)


def _iso(counts: Errors, level: float) -> float:
    """Returns the normal quantile, with the variance over people of ISO/IEC 19795-1."""
    errors, tries, people = counts.errors, counts.tries, counts.of_people()
    if len(people) < 2:
        return float(level >= 0.5)
    # In whole numbers, so that the order of the people changes no digit.
    variance = sum((own * tries - errors * tried) ** 2 for own, tried in people) / tries**4
    if not counts.of_pairs:
        variance *= len(people) / (len(people) - 1)
    return errors / tries + NormalDist().inv_cdf(level) * math.sqrt(variance)


def clopper_pearson(errors: float, tries: int, confidence: float) -> float:
    """Returns the exact one-sided bound on independent tries."""
    from scipy.special import betaincinv  # the beta quantile, without loading scipy.stats

    return float(betaincinv(errors + 1, tries - errors, confidence)) if errors < tries else 1.0


def pairs_of(people: int) -> int:
    """Returns how many unordered pairs so many people make."""
    return people * (people - 1) // 2


def people_for_pairs(pairs: float) -> float:
    """Returns how many people give that many pairs, if all of them meet."""
    return (1 + math.sqrt(1 + 8 * pairs)) / 2


def flawless_bound(units: int, tries: int, confidence: float, method: Method) -> float:
    """Returns the bound that a method gives where there is no error. Without a try it is 1."""
    if not (units and tries):
        return 1.0
    if method == "exact":
        return -math.expm1(math.log1p(-confidence) / tries)
    return min(-math.log1p(-confidence) / units, 1.0)


def flawless_units(
    at_most: float, tries_each: float, confidence: float, method: Method
) -> int | None:
    """Returns how many units without an error bring the bound within `at_most`, if any can."""
    return least(lambda n: flawless_bound(n, round(n * tries_each), confidence, method) <= at_most)


def units_needed(counts: Errors, at_most: float, confidence: float) -> int | None:
    """Returns how many units that err as these do bring the default bound within `at_most`."""
    views = counts.views()

    def is_enough(units: int) -> bool:
        scaled = (view.times(units / counts.size) for view in views)
        return all(view.upper(confidence) <= at_most for view in scaled)

    return least(is_enough)


def least(is_enough: Callable[[int], bool], sizes: range = range(1, MAX_UNITS + 1)) -> int | None:
    """Returns the first size that is enough. Every larger one must be enough too."""
    place = bisect_left(sizes, True, key=is_enough)
    return sizes[place] if place < len(sizes) else None


def covering(views: Iterable[Moments], confidence: float) -> Interval | None:
    """Returns the default two-sided interval, which holds that of each view."""
    check_confidence(confidence)
    each_end = (1 + confidence) / 2
    return spanning(*(Interval(view.lower(each_end), view.upper(each_end)) for view in views))


def spanning(*intervals: Interval | None) -> Interval | None:
    known = [interval for interval in intervals if interval]
    return Interval(min(i.low for i in known), max(i.high for i in known)) if known else None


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
