"""How far a technology TEST has come, and what follows from its figures' counts alone."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from biorig.method.events import Counted, Figure, Prepared, Scored
from biorig.method.profile.technology_test import ScoreCriterion, TechnologyTest
from biorig.method.vocabulary import OF_PAIRS, Metric
from biorig.stats.bounds import (
    Errors,
    flawless_bound,
    flawless_units,
    pairs_of,
    people_for_pairs,
    units_needed,
)


class Result(NamedTuple):
    """One counting of a TEST."""

    seq: int  # of the `counted` event
    prepared: Prepared
    counted: Counted


class TechnologyProgress:
    def __init__(self, test: TechnologyTest) -> None:
        self.test = test
        self.prepared: Prepared | None = None
        self.prepared_at = 0  # its seq
        self.scored: dict[int, tuple[int, Scored]] = {}  # each block's event, with its seq
        self.counted: Counted | None = None  # None again when its samples have changed
        self.results: list[Result] = []  # every counting, which people may have seen
        self.skipped = False
        self.extracting: tuple[int, int] | None = None  # samples that are done, and of how many

    @property
    def is_finished(self) -> bool:
        return self.skipped or self.counted is not None

    @property
    def superseded(self) -> list[Result]:
        """The countings of samples that have changed since."""
        return self.results[:-1] if self.counted else self.results


class Unscored(NamedTuple):
    """Comparisons that have no score, or are not there."""

    empty_mated: int
    absent_mated: int
    non_mated: int  # empty or absent


def with_needs(
    figure: Figure, criterion: ScoreCriterion, people: int, units: int, errors: Errors | None = None
) -> Figure:
    """Adds the bound of a flawless TOE and, where the bound is broken, the people needed.

    `errors` are those of a rate at a fixed threshold. Without them the need is a rougher estimate.
    """
    confidence, at_most, method = criterion.confidence, criterion.at_most, criterion.method
    if not confidence or figure.value is None or figure.bound is None:
        return figure
    tries = figure.total or units  # the EER has no total
    flawless = flawless_bound(units, tries, confidence, method)
    bound = max(figure.bound, flawless)
    needed: float | None
    if bound <= at_most or figure.value > at_most or not units:
        needed = None
    elif flawless > at_most:
        needed = flawless_units(at_most, tries / units, confidence, method)
    elif method != "cautious" or figure.value == at_most:
        needed = None
    elif errors:
        needed = units_needed(errors, at_most, confidence)
    else:  # a bound's margin shrinks at least as the root of the units
        needed = units * ((bound - figure.value) / (at_most - figure.value)) ** 2
    crew = _people_for(needed / units, people, figure.metric in OF_PAIRS) if needed else None
    return replace(figure, bound=bound, flawless_bound=flawless, people_needed=crew)


def _people_for(growth: float, people: int, of_pairs: bool) -> int:
    """Returns how many people give so many times the units that these gave."""
    exact = people_for_pairs(growth * pairs_of(people)) if of_pairs else growth * people
    return math.ceil(round(exact, 6))


def at_worst_by_counts(figure: Figure, unscored: Unscored, mated: int, non_mated: int) -> Figure:
    """Returns the most that a figure could be if those rows were errors, whosever they are.

    `mated` and `non_mated` count the usable scores. What counts cannot tell is taken to be 100%.
    """
    count, total, metric = figure.count, figure.total, figure.metric
    rejects, accepts = unscored.empty_mated + unscored.absent_mated, unscored.non_mated
    if metric is Metric.FNMR:
        more = rejects
    elif metric in (*OF_PAIRS, Metric.FPIR):
        more = accepts
    else:
        more = unscored.absent_mated + (accepts if metric is Metric.FNIR else 0)
    if figure.value is None:
        return figure
    if metric is Metric.EER and (rejects or accepts):
        shift = max(rejects / (mated + rejects), accepts / (non_mated + accepts))
        value = min(figure.value + shift, 1.0)
    elif figure.at_fmr is not None and accepts:  # they could move the threshold anywhere
        count, value = total, 1.0
    elif more:
        # A row that is added to a search makes no further search.
        total += 0 if metric in (Metric.FNIR, Metric.FPIR) else more
        count = min(count + more, total)
        value = count / total
    else:
        return figure
    unknown = {"bound": figure.bound and 1.0, "interval": None, "people_needed": None}
    return replace(figure, count=count, total=total, value=value, **unknown)


def simulated_corpora(frozen: Mapping[str, Any]) -> list[str]:
    """Returns the names of the simulated corpora, among the frozen options of technology TESTs."""
    corpora = (key for key in frozen if key.startswith("corpus ") and "simulator" in frozen[key])
    return [key.removeprefix("corpus ") for key in corpora]
