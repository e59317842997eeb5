"""Measures a technology TEST's 1:N searches: their CMC, and FNIR at some FPIRs."""

import math
from collections.abc import Iterator

import numpy as np

from biorig.method.events import Figure, Searched
from biorig.method.verdict.intervals import procedure_of
from biorig.method.vocabulary import Metric
from biorig.runner.technology.criterion_figures import CriterionFigures, figure_of
from biorig.stats.measure import supports

USUAL_RANKS = (1, 5, 10, 20, 50, 100)
USUAL_FPIRS = (0.1, 0.01, 0.001, 0.0001)


def searched(whole: CriterionFigures, references: int) -> Searched | None:
    """Returns the figures of a TEST that has ranks. `references` is 0 where only scores tell."""
    test, scores = whole.test, whole.scores
    if not (ranks := test.searched_ranks) or not (searches := whole.searches()).counts.mated:
        return None

    def figure(metric: Metric, rank: int | None, least: float) -> Figure:
        tries, erring = searches.misses(rank, least) if rank else searches.false_positives(least)
        rate = tries.rate(erring, procedure_of([whole.profile], test.id, metric))
        threshold = scores.sign * least if math.isfinite(least) else None
        return figure_of(metric, rate, rank=rank, threshold=threshold)

    def points() -> Iterator[tuple[float, Figure, Figure]]:
        for target in USUAL_FPIRS if searches.has_trade_off else ():
            if supports(searches.counts.non_mated, target):
                least = searches.threshold_at(target)
                yield target, figure(Metric.FPIR, None, least), figure(Metric.FNIR, ranks[0], least)

    assert scores.reference is not None
    usual = (rank for rank in USUAL_RANKS if rank <= len(searches.cmc()))
    gallery = references or int(np.count_nonzero(np.bincount(scores.reference.codes)))
    return Searched(
        gallery=gallery,
        fewest_met=searches.shortest if not references and searches.shortest < gallery else None,
        mated=searches.counts.mated,
        non_mated=searches.counts.non_mated,
        cmc=tuple(figure(Metric.FNIR, rank, -math.inf) for rank in sorted({*usual, *ranks})),
        at_fpir=tuple(points()),
    )
