"""Measures the figure for each criterion, from one table of scores."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from biorig.errors import BadInput
from biorig.method.events import Figure
from biorig.method.profile.technology_test import ScoreCriterion, TechnologyTest
from biorig.method.state.figures import with_needs
from biorig.method.verdict.rates import CONFIDENCE
from biorig.method.vocabulary import OF_PAIRS, Metric
from biorig.stats.arrays import Flags
from biorig.stats.bounds import upper_bound
from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.identification import Searches
from biorig.stats.measure import USUAL_FMRS, MeasureOptions, measure
from biorig.stats.results import Figures
from biorig.stats.tries import Rate, Tries

Failures = Sequence[tuple[int, bool]]  # for each try, whose it was and whether it failed

_NOTHING = Rate(0, 0, None, None)


class CriterionFigures:
    def __init__(
        self,
        test: TechnologyTest,
        scores: Comparisons,
        threshold: float | None,
        enrolments: Failures,
        acquisitions: Failures | None,
    ) -> None:
        """`threshold` is the least score that matches."""
        self._test = test
        self._scores = scores
        self._threshold = threshold
        self._enrolments = enrolments
        self._acquisitions = acquisitions
        self._sweeps: dict[tuple[float, int], Figures | None] = {}

    def figure(self, criterion: ScoreCriterion, number: int | None) -> Figure:
        """Returns a criterion's figure. `number` is its place in the TEST, if it is judged."""
        rate, threshold = self._rate(criterion, CONFIDENCE)
        figure = Figure(
            criterion.metric,
            rate.errors,
            rate.tries,
            rate.value,
            interval=rate.interval and (float(rate.interval.low), float(rate.interval.high)),
            at_fmr=criterion.at_fmr,
            rank=criterion.rank if criterion.metric is Metric.FNIR else None,
            threshold=threshold,
            criterion=number,
        )
        if not criterion.confidence or rate.value is None:
            return figure
        tries, erring = self._tries(criterion, threshold or 0, None)
        errors = tries.errors(erring)
        crew = len(errors.of_people()), errors.size
        if not criterion.moves_threshold:
            bound = upper_bound(errors, criterion.confidence, criterion.method, criterion.seed)
            return with_needs(replace(figure, bound=bound), criterion, *crew, errors)
        # The top of a two-sided interval is a one-sided bound with half of its doubt.
        interval = self._rate(criterion, 2 * criterion.confidence - 1)[0].interval
        bound = float(interval.high) if interval else None
        return with_needs(replace(figure, bound=bound), criterion, *crew)

    def _rate(self, criterion: ScoreCriterion, confidence: float) -> tuple[Rate, float | None]:
        """Returns a rate, and the threshold at which it holds if it has one."""
        threshold = self._threshold if criterion.needs_threshold else None
        if criterion.needs_threshold and threshold is None:
            return _NOTHING, None
        if criterion.moves_threshold:
            if not (figures := self._sweep(confidence, criterion.seed)):
                return _NOTHING, None
            if criterion.metric is Metric.EER:
                return Rate(0, 0, figures.eer, figures.eer_interval), None
            point = next(p for p in figures.operating_points if p.target_fmr == criterion.at_fmr)
            if not point.supported:  # by enough non-mated scores
                return _NOTHING, None
            threshold = point.threshold
            if criterion.metric is Metric.FNMR:
                counts = point.false_non_matches, figures.mated
                return Rate(*counts, point.fnmr, point.fnmr_interval), threshold
        tries, erring = self._tries(criterion, threshold or 0, confidence)
        return tries.rate(erring), threshold

    def _sweep(self, confidence: float, seed: int) -> Figures | None:
        if (how := (confidence, seed)) not in self._sweeps:
            own = {each.at_fmr for each in self._test.criteria if each.at_fmr is not None}
            asked = MeasureOptions(sorted({*USUAL_FMRS, *own}), confidence=confidence, seed=seed)
            try:
                self._sweeps[how] = measure(self._scores, asked)
            except BadInput:  # a class has no score
                self._sweeps[how] = None
        return self._sweeps[how]

    def _tries(
        self, criterion: ScoreCriterion, threshold: float, confidence: float | None
    ) -> tuple[Tries, Flags]:
        """Returns the tries that a rate is over, and which of them err. The EER's are FNMR's."""
        scores, metric, least = self._scores, criterion.metric, self._scores.sign * threshold
        if metric is Metric.FTE:
            return _of_people(self._enrolments, confidence)
        if metric is Metric.FTA and self._acquisitions is not None:
            return _of_people(self._acquisitions, confidence)
        if metric is Metric.FNIR:
            return Searches(scores, confidence).misses(criterion.rank, least)
        if metric is Metric.FPIR:  # each probe again, with its mate out of the gallery
            return Searches(scores[~scores.mated], confidence).false_positives(least)
        usable = np.isfinite(scores.score)
        if metric is Metric.FTA:  # unless every pair is compared, each probe has one mated row
            return Tries(scores.mated, confidence, scores.reference), ~usable
        matched = usable & (scores.similarity() >= least)
        if metric in OF_PAIRS:
            return Tries(
                ~scores.mated & usable, confidence, scores.reference, scores.probe
            ), matched
        rows = scores.mated if metric is Metric.FRR else scores.mated & usable
        return Tries(rows, confidence, scores.reference), ~matched


def _of_people(failures: Failures, confidence: float | None) -> tuple[Tries, Flags]:
    people, failed = np.array(failures, dtype=np.int32).reshape(-1, 2).T
    return Tries(np.ones(len(people), bool), confidence, Labels(people, ())), failed > 0
