"""From a TEST's scores to the figures that its verdict rests on. It has a process of its own."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl

from harness.errors import BadInput
from harness.method.events import Figure
from harness.method.rates import CONFIDENCE
from harness.method.technology.definition import ScoreCriterion, TechnologyTest
from harness.method.words import OF_PAIRS, Metric
from harness.runner.technology import tables
from harness.stats import bounds
from harness.stats.arrays import Flags
from harness.stats.comparisons import Comparisons, Labels
from harness.stats.figures import Figures
from harness.stats.identification import Searches
from harness.stats.measure import USUAL_FMRS, Asked, measure
from harness.stats.rates import Rate, Tries

Failures = Sequence[tuple[int, bool]]  # for each try, whose it was and whether it failed

_NOTHING = Rate(0, 0, None, None)


class Counting:
    def __init__(
        self,
        test: TechnologyTest,
        threshold: float | None,
        distance: bool,
        enrolments: Failures,
        acquisitions: Failures | None,
    ) -> None:
        """`threshold` is the least score that matches."""
        self._test = test
        self._threshold = threshold
        self._distance = distance
        self._enrolments = enrolments
        self._acquisitions = acquisitions
        self._blocks: list[bytes] = []

    def add(self, block: bytes) -> None:
        self._blocks.append(block)

    def count(self) -> dict[str, Any]:
        """The fields of a `counted` event."""
        test, frame = self._test, self._frame
        self._swept = cache(self._sweep)
        mated = frame.filter(pl.col("mated") & pl.col("score").is_finite())
        served = (
            mated.group_by("probe_subject", "probe_person")
            .len()
            .filter(pl.col("len") >= test.min_trials)
        )
        usable = np.isfinite(self._scores.score)
        if test.needs_non_mated:
            strangers = usable & ~self._scores.mated
            sides = (
                frame[f"{side}_person"].to_numpy()[strangers] for side in ("probe", "reference")
            )
            met = np.flatnonzero(np.bincount(np.concatenate([*sides])) >= test.min_trials)
            served = served.filter(pl.col("probe_person").is_in(met.tolist()))
        judged = [self._figure(each, number) for number, each in enumerate(test.criteria)]
        known = {(figure.metric, figure.at_fmr, figure.rank) for figure in judged}
        others = (self._figure(each, None) for each in self._reported())
        others = (
            f for f in others if f.value is not None and (f.metric, f.at_fmr, f.rank) not in known
        )
        return {
            "subjects": len(served),
            "people": served["probe_person"].n_unique(),
            "mated": len(mated),
            "non_mated": int(usable.sum()) - len(mated),
            "failures": int((~usable).sum()),
            "figures": (*judged, *others),
        }

    @cached_property
    def _frame(self) -> pl.DataFrame:
        frame = tables.unpack(self._blocks)
        self._blocks.clear()
        return frame

    @cached_property
    def _scores(self) -> Comparisons:
        return tables.comparisons_of(self._frame, self._distance)

    def _reported(self) -> list[ScoreCriterion]:
        metrics = [Metric.FTE, Metric.FTA, Metric.EER, Metric.FNMR, Metric.FRR, Metric.FMR]
        ranks = self._test.searched_ranks
        asked: list[dict[str, Any]] = [{"metric": metric} for metric in metrics]
        asked += [{"metric": Metric.FNMR, "at_fmr": target} for target in USUAL_FMRS]
        asked += [{"metric": Metric.FNIR, "rank": rank} for rank in ranks]
        asked += [{"metric": Metric.FPIR}] if ranks else []
        return [ScoreCriterion(at_most=1, **each) for each in asked]

    def _figure(self, criterion: ScoreCriterion, number: int | None) -> Figure:
        rate, threshold = self._rate(criterion, CONFIDENCE)
        bound = None
        if criterion.confidence and rate.value is not None:
            if criterion.method == "fido":
                bound = self._fido(criterion)
            # The top of a two-sided interval is a one-sided bound with half of its doubt.
            elif interval := self._rate(criterion, 2 * criterion.confidence - 1)[0].interval:
                bound = interval.high
        return Figure(
            criterion.metric,
            rate.errors,
            rate.tries,
            rate.value,
            interval=rate.interval and (float(rate.interval.low), float(rate.interval.high)),
            at_fmr=criterion.at_fmr,
            rank=criterion.rank if criterion.metric is Metric.FNIR else None,
            threshold=threshold,
            criterion=number,
            bound=bound and float(bound),
        )

    def _rate(self, criterion: ScoreCriterion, confidence: float) -> tuple[Rate, float | None]:
        metric = criterion.metric
        if metric is Metric.FTE:
            return _of_people(self._enrolments, confidence), None
        if metric is Metric.FTA:
            return self._fta(confidence), None
        if criterion.needs_threshold:
            if self._threshold is None:
                return _NOTHING, None
            return self._at(self._threshold, criterion, confidence), self._threshold
        if not (figures := self._swept(confidence, criterion.seed)):
            return _NOTHING, None
        if metric is Metric.EER:
            return Rate(0, 0, figures.eer, figures.eer_interval), None
        point = next(
            each for each in figures.operating_points if each.target_fmr == criterion.at_fmr
        )
        if not point.supported:  # by enough non-mated scores
            return _NOTHING, None
        if metric is Metric.FNMR:
            return Rate(
                point.false_non_matches, figures.mated, point.fnmr, point.fnmr_interval
            ), point.threshold
        return self._at(point.threshold, criterion, confidence), point.threshold

    def _sweep(self, confidence: float, seed: int) -> Figures | None:
        own = {each.at_fmr for each in self._test.criteria if each.at_fmr is not None}
        try:
            return measure(
                self._scores, Asked(sorted({*USUAL_FMRS, *own}), confidence=confidence, seed=seed)
            )
        except BadInput:  # a class has no score
            return None

    def _at(self, threshold: float, criterion: ScoreCriterion, confidence: float) -> Rate:
        scores, least = self._scores, self._scores.sign * threshold
        if criterion.metric is Metric.FNIR:
            return Searches(scores, confidence).fnir(criterion.rank, least)
        if criterion.metric is Metric.FPIR:  # each probe again, with its mate out of the gallery
            return Searches(scores[~scores.mated], confidence).fpir(least)
        rows, erring = self._errors(criterion.metric, threshold)
        people = [scores.reference, scores.probe if criterion.metric in OF_PAIRS else None]
        return Tries(rows, confidence, *people).rate(erring)

    def _errors(self, metric: Metric, threshold: float) -> tuple[Flags, Flags]:
        """The rows that a rate is over, and those that count as errors."""
        scores = self._scores
        usable = np.isfinite(scores.score)
        matched = usable & (scores.similarity() >= scores.sign * threshold)
        if metric in OF_PAIRS:
            return ~scores.mated & usable, matched
        return scores.mated if metric is Metric.FRR else scores.mated & usable, ~matched

    def _fta(self, confidence: float) -> Rate:
        """Unless every pair is compared, each probe has one mated row."""
        if self._acquisitions is not None:
            return _of_people(self._acquisitions, confidence)
        scores = self._scores
        return Tries(scores.mated, confidence, scores.reference).rate(~np.isfinite(scores.score))

    def _fido(self, criterion: ScoreCriterion) -> float | None:
        assert self._threshold is not None
        assert criterion.confidence
        rows, erring = self._errors(criterion.metric, self._threshold)
        sides = self._frame.select(
            "probe_person", "reference_person", erring=pl.Series(erring)
        ).filter(rows)
        units = sides.group_by("probe_person", "reference_person").agg(
            pl.col("erring").sum(), pl.len()
        )
        counts = {(f"{a:07}", f"{b:07}"): (errors, tries) for a, b, errors, tries in units.rows()}
        by_unit = (
            bounds.by_pair(counts)
            if criterion.metric in OF_PAIRS
            else bounds.by_person(counts.values())
        )
        return bounds.upper_bound(by_unit, criterion.confidence, "fido", criterion.seed)


def _of_people(failures: Failures, confidence: float) -> Rate:
    people, failed = np.array(failures, dtype=np.int32).reshape(-1, 2).T
    return Tries(np.ones(len(people), bool), confidence, Labels(people, ())).rate(failed > 0)
