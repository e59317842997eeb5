"""Counts that were made under rules 1, completed with what today's rules ask of them."""

import math

from msgspec.structs import replace

from harness.method.events import Counted, Figure, Prepared
from harness.method.technology.definition import ScoreCriterion, TechnologyTest
from harness.method.technology.figures import Unscored, at_worst_by_counts, with_needs
from harness.method.words import OF_PAIRS, Metric
from harness.stats.bounds import pairs_of


def upgraded(counted: Counted, test: TechnologyTest, prepared: Prepared) -> Counted:
    """Returns them with today's fields. Where they leave room, a PASS is withheld."""
    if counted.rules > 1:
        return counted
    figures = tuple(
        each if each.criterion is None else _bounded(each, test.criteria[each.criterion], counted)
        for each in counted.figures
    )
    if prepared.source != "vendor":
        return replace(counted, figures=figures)
    empty_mated = next((each.count for each in figures if each.metric is Metric.FTA), 0)
    absent = _absent(counted, empty_mated) if test.needs_non_mated else 0
    unscored = Unscored(empty_mated, 0, counted.failures - empty_mated + absent)
    at_worst = tuple(
        at_worst_by_counts(each, unscored, counted.mated, counted.non_mated)
        for each in figures
        if each.criterion is not None and any(unscored)
    )
    absent_pairs = min(absent, pairs_of(counted.people))
    return replace(counted, figures=figures, absent_pairs=absent_pairs, at_worst=at_worst)


def _bounded(figure: Figure, criterion: ScoreCriterion, counted: Counted) -> Figure:
    if not (criterion.confidence and figure.bound):
        return figure
    units = pairs_of(counted.people) if figure.metric in OF_PAIRS else counted.people
    units = min(units, figure.total or units)
    # Without an error the bound was -ln(1 - c) / units, and the default one was never below that.
    least = -math.log1p(-criterion.confidence) / figure.bound
    if not figure.value and figure.bound < 1:
        units = round(least)
    elif criterion.method == "cautious":
        units = max(units, int(least))
    return with_needs(figure, criterion, counted.people, units)


def _absent(counted: Counted, empty_mated: int) -> int:
    """Returns the fewest non-mated rows that would give each pair of people as many."""
    rows = counted.non_mated + counted.failures - empty_mated
    each_probe_met_everyone = rows == (counted.people - 1) * (counted.mated + empty_mated)
    return 0 if each_probe_met_everyone else -rows % max(pairs_of(counted.people), 1)
