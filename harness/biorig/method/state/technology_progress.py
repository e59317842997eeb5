"""How far a technology TEST has come."""

import math
from typing import NamedTuple

from msgspec.structs import replace

from biorig.errors import NotAllowed
from biorig.method.events import Counted, Figure, Prepared, Scored
from biorig.method.profile.technology_test import ScoreCriterion, TechnologyTest
from biorig.method.state.figures import Unscored, at_worst_by_counts, with_needs
from biorig.method.vocabulary import OF_PAIRS, Metric
from biorig.stats.bounds import pairs_of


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


class Result(NamedTuple):
    """One counting of a TEST."""

    seq: int  # of the `counted` event
    prepared: Prepared
    counted: Counted


class TechnologyProgress:
    def __init__(self, test: TechnologyTest) -> None:
        self.test = test
        self.prepared: Prepared | None = None
        self.scored: dict[int, tuple[int, Scored]] = {}  # each block's event, with its seq
        self.counted: Counted | None = None  # None again when its samples have changed
        self.results: list[Result] = []  # every counting, which people may have seen
        self.skipped = False

    @property
    def is_finished(self) -> bool:
        return self.skipped or self.counted is not None

    @property
    def superseded(self) -> list[Result]:
        """The countings of samples that have changed since."""
        return self.results[:-1] if self.counted else self.results

    def apply(self, seq: int, event: Prepared | Scored | Counted) -> None:
        NotAllowed.unless(not self.counted, "that TEST has been counted")
        if isinstance(event, Prepared):
            # Kept samples can be erased, withdrawn or added to, and then it begins again.
            NotAllowed.unless(not self.prepared or self.test.samples_of, "it begins a TEST again")
            self.prepared, self.scored = event, {}
            return
        blocks = self.prepared.blocks if self.prepared else -1
        if isinstance(event, Scored):
            is_due = 0 <= event.block < blocks and event.block not in self.scored
            NotAllowed.unless(is_due, "that block is not due")
            self.scored[event.block] = seq, event
        else:
            NotAllowed.unless(len(self.scored) == blocks, "blocks are still due")
            numbers = {figure.criterion for figure in (*event.figures, *event.at_worst)}
            is_known = numbers <= {None, *range(len(self.test.criteria))}
            NotAllowed.unless(is_known, "there is no such criterion")
            assert self.prepared
            self.counted = upgraded(event, self.test, self.prepared)
            self.results.append(Result(seq, self.prepared, self.counted))
