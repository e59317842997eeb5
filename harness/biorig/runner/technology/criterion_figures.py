"""Measures the figure for each criterion of a technology TEST, from a table of scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from biorig.errors import BadInput
from biorig.method.events import Figure
from biorig.method.profile.profile import Profile
from biorig.method.profile.technology_test import ScoreCriterion, TechnologyTest
from biorig.method.state.technology import with_needs
from biorig.method.verdict.intervals import procedure_of
from biorig.method.vocabulary import OF_PAIRS, Metric
from biorig.runner.technology.failures import Failures
from biorig.stats.arrays import Flags
from biorig.stats.bounds import upper_bound
from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.identification import Searches
from biorig.stats.intervals import CONFIDENCE
from biorig.stats.measure import USUAL_FMRS, MeasureOptions, counted_fmr, curve_of, measure
from biorig.stats.results import Figures
from biorig.stats.thinning import ROUTINE
from biorig.stats.tries import NOT_MEASURED, Rate, Tries, non_mated_tries


@dataclass
class CriterionFigures:
    """Measures the figure for each criterion, from one table of scores."""

    profile: Profile
    test: TechnologyTest
    scores: Comparisons
    threshold: float | None  # the least score that matches
    failures: Failures
    confidence: float | None = CONFIDENCE  # with None there are only counts, which is quick
    _sweeps: dict[tuple[float | None, int], Figures | None] = field(
        default_factory=dict, init=False
    )
    _searches: dict[float | None, Searches] = field(default_factory=dict, init=False)

    def figure(self, criterion: ScoreCriterion, number: int | None) -> Figure:
        """Returns a criterion's figure. `number` is its place in the TEST, if it is judged."""
        rate, threshold = self._rate(criterion, self.confidence)
        figure = figure_of(
            criterion.metric,
            rate,
            at_fmr=criterion.at_fmr,
            rank=criterion.rank if criterion.metric is Metric.FNIR else None,
            threshold=threshold,
            criterion=number,
        )
        if not (criterion.confidence and self.confidence) or rate.value is None:
            return figure
        if not self._has_interval(criterion, rate):
            # The rate stands without a bound only where it breaks the criterion by itself.
            return replace(figure, bound=1.0 if rate.value > criterion.at_most else None)
        tries, erring = self.tries(criterion, threshold or 0, None)
        errors = tries.errors(erring)
        crew = len(errors.of_people()), errors.size
        if not criterion.moves_threshold:
            bound = upper_bound(errors, criterion.confidence, criterion.method, criterion.seed)
            return with_needs(replace(figure, bound=bound), criterion, *crew, errors)
        # The top of a two-sided interval is a one-sided bound with half of its doubt.
        interval = self._rate(criterion, 2 * criterion.confidence - 1)[0].interval
        bound = float(interval.high) if interval else None
        return with_needs(replace(figure, bound=bound), criterion, *crew)

    def searches(self, confidence: float | None = None) -> Searches:
        confidence = confidence or self.confidence
        if confidence not in self._searches:
            self._searches[confidence] = Searches(self.scores, confidence, remove_mates=True)
        return self._searches[confidence]

    def _has_interval(self, criterion: ScoreCriterion, rate: Rate) -> bool:
        """Whether the scores that were kept are enough for a rate's own kind of interval."""
        if not (basis := rate.interval_basis):
            return False
        is_resampled = criterion.moves_threshold and criterion.metric is Metric.FNMR
        return not (self.scores.rest and is_resampled) or basis.method == "threshold"

    def _rate(
        self, criterion: ScoreCriterion, confidence: float | None
    ) -> tuple[Rate, float | None]:
        """Returns a rate, and the threshold at which it holds if it has one."""
        threshold = self.threshold if criterion.needs_threshold else None
        if criterion.needs_threshold and threshold is None:
            return NOT_MEASURED, None
        if criterion.moves_threshold:
            if not (figures := self._sweep(confidence, criterion.seed)):
                return NOT_MEASURED, None
            if criterion.metric is Metric.EER:
                return Rate(
                    0, 0, figures.eer, figures.eer_interval, figures.eer_interval_basis
                ), None
            point = next(p for p in figures.operating_points if p.target_fmr == criterion.at_fmr)
            if not point.supported:  # by enough non-mated scores
                return NOT_MEASURED, None
            threshold = point.threshold
            if criterion.metric is Metric.FNMR:
                counts = point.false_non_matches, figures.mated, point.fnmr
                return Rate(*counts, point.fnmr_interval, point.fnmr_interval_basis), threshold
        if threshold is not None and self.scores.sign * threshold < self.scores.floor:
            if criterion.metric in OF_PAIRS:
                return counted_fmr(curve_of(self.scores), self.scores.sign * threshold), threshold
            if criterion.at_fmr is not None and criterion.metric is Metric.FPIR:
                return NOT_MEASURED, None  # counts tell that threshold only to the next mated score
        tries, erring = self.tries(criterion, threshold or 0, confidence)
        procedure = procedure_of([self.profile], self.test.id, criterion.metric, criterion)
        return tries.rate(erring, procedure), threshold

    def _sweep(self, confidence: float | None, seed: int) -> Figures | None:
        if (how := (confidence, seed)) not in self._sweeps:
            own = {each.at_fmr for each in self.test.criteria if each.at_fmr is not None}
            fmrs, deepest = sorted({*USUAL_FMRS, *own}), self._deepest()
            asked = MeasureOptions(fmrs, bootstrap=0)
            if confidence:
                asked = MeasureOptions(fmrs, confidence=confidence, seed=seed, deepest=deepest)
            try:
                self._sweeps[how] = measure(self.scores, asked)
            except BadInput:  # a class has no score
                self._sweeps[how] = None
        return self._sweeps[how]

    def _deepest(self) -> float:
        """Returns the false matches up to which a threshold is resampled, which takes long."""
        if not (rest := self.scores.rest):
            return math.inf
        bounded = (each for each in self.test.criteria if each.confidence and each.moves_threshold)
        return max([ROUTINE, *((each.at_fmr or 1) * rest.crossing.tries for each in bounded)])

    def tries(
        self, criterion: ScoreCriterion, threshold: float, confidence: float | None
    ) -> tuple[Tries, Flags]:
        """Returns the tries that a rate is over, and which of them err. The EER's are FNMR's."""
        scores, metric, least = self.scores, criterion.metric, self.scores.sign * threshold
        if metric is Metric.FTE:
            return _of_people(self.failures.enrolments, confidence)
        if metric is Metric.FTA and self.failures.acquisitions is not None:
            return _of_people(self.failures.acquisitions, confidence)
        if metric is Metric.FNIR:
            return self.searches(confidence).misses(criterion.rank, least)
        if metric is Metric.FPIR:
            return self.searches(confidence).false_positives(least)
        usable = np.isfinite(scores.score)
        # Unless every pair is compared, each probe has one mated row.
        if metric in (Metric.FTA, Metric.BPNRR):
            return Tries(scores.mated, confidence, scores.reference), ~usable
        if metric is Metric.APNRR:
            return Tries(~scores.mated, confidence, scores.reference), ~usable
        matched = usable & (scores.similarity() >= least)
        if metric is Metric.APCER:
            return Tries(~scores.mated & usable, confidence, scores.reference), matched
        if metric in OF_PAIRS:
            return non_mated_tries(scores, confidence), matched
        rows = scores.mated if metric is Metric.FRR else scores.mated & usable
        return Tries(rows, confidence, scores.reference), ~matched


def figure_of(metric: Metric, rate: Rate, **further: Any) -> Figure:
    """Returns a rate as the journal holds it."""
    interval = rate.interval and (float(rate.interval.low), float(rate.interval.high))
    counts = rate.errors, rate.tries, rate.value
    return Figure(metric, *counts, interval, interval_basis=rate.interval_basis, **further)


def _of_people(
    failures: Sequence[tuple[int, bool]], confidence: float | None
) -> tuple[Tries, Flags]:
    people, failed = np.array(failures, dtype=np.int32).reshape(-1, 2).T
    return Tries(np.ones(len(people), bool), confidence, Labels(people, ())), failed > 0
