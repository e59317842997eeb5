"""What the events of a technology TEST do to the state."""

import math

from msgspec.structs import replace

from biorig.errors import NotAllowed
from biorig.method.events import Counted, Figure, Prepared, Scored
from biorig.method.profile.technology_test import ScoreCriterion, TechnologyTest
from biorig.method.state.technology import (
    Result,
    TechnologyProgress,
    Unscored,
    at_worst_by_counts,
    with_needs,
)
from biorig.method.vocabulary import OF_PAIRS, Metric
from biorig.stats.bounds import pairs_of


def advance(progress: TechnologyProgress, seq: int, event: Prepared | Scored | Counted) -> None:
    """Records that a TEST was prepared, that a block was scored, or that all was counted."""
    NotAllowed.unless(not progress.counted, "that TEST has been counted")
    progress.extracting = None
    if isinstance(event, Prepared):
        # Kept samples can be erased, withdrawn or added to, and then it begins again.
        may_begin = not progress.prepared or progress.test.samples_of
        NotAllowed.unless(may_begin, "it begins a TEST again")
        progress.prepared, progress.prepared_at, progress.scored = event, seq, {}
        return
    blocks = progress.prepared.blocks if progress.prepared else -1
    if isinstance(event, Scored):
        is_due = 0 <= event.block < blocks and event.block not in progress.scored
        NotAllowed.unless(is_due, "that block is not due")
        progress.scored[event.block] = seq, event
    else:
        NotAllowed.unless(len(progress.scored) == blocks, "blocks are still due")
        numbers = {figure.criterion for figure in (*event.figures, *event.at_worst)}
        is_known = numbers <= {None, *range(len(progress.test.criteria))}
        NotAllowed.unless(is_known, "there is no such criterion")
        assert progress.prepared
        progress.counted = _upgraded(event, progress.test, progress.prepared)
        progress.results.append(Result(seq, progress.prepared, progress.counted))


def _upgraded(counted: Counted, test: TechnologyTest, prepared: Prepared) -> Counted:
    """Returns counts of rules 1 with today's fields. In doubt, a PASS is withheld."""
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
