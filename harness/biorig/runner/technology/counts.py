"""Counts a TEST's scores into the figures that its verdict rests on, in a process of its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from biorig.errors import BadInput
from biorig.method.events import Figure, Prepared
from biorig.method.profile.profile import Profile
from biorig.method.profile.technology_test import ScoreCriterion, TechnologyTest
from biorig.method.state.technology import at_worst_by_counts, with_needs
from biorig.method.verdict.intervals import procedure_of
from biorig.method.vocabulary import OF_PAIRS, RULES, Metric
from biorig.runner.technology import score_blocks
from biorig.runner.technology.missing_scores import MissingScores
from biorig.runner.technology.score_blocks import Table
from biorig.stats.arrays import Flags
from biorig.stats.bounds import upper_bound
from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.identification import Searches
from biorig.stats.intervals import CONFIDENCE
from biorig.stats.measure import USUAL_FMRS, MeasureOptions, counted_fmr, curve_of, measure
from biorig.stats.results import Figures
from biorig.stats.thinning import ROUTINE
from biorig.stats.tries import Rate, Tries, non_mated_tries

_NOTHING = Rate(0, 0, None, None)


class Failures(NamedTuple):
    """For each try, whose it was and whether it failed."""

    enrolments: Sequence[tuple[int, bool]] = ()
    acquisitions: Sequence[tuple[int, bool]] | None = None  # None where the scores show them


@dataclass
class CriterionFigures:
    """Measures the figure for each criterion, from one table of scores."""

    profile: Profile
    test: TechnologyTest
    scores: Comparisons
    threshold: float | None  # the least score that matches
    failures: Failures
    _sweeps: dict[tuple[float, int], Figures | None] = field(default_factory=dict)

    def figure(self, criterion: ScoreCriterion, number: int | None) -> Figure:
        """Returns a criterion's figure. `number` is its place in the TEST, if it is judged."""
        rate, threshold = self._rate(criterion, CONFIDENCE)
        figure = Figure(
            criterion.metric,
            rate.errors,
            rate.tries,
            rate.value,
            interval=rate.interval and (float(rate.interval.low), float(rate.interval.high)),
            interval_basis=rate.interval_basis,
            at_fmr=criterion.at_fmr,
            rank=criterion.rank if criterion.metric is Metric.FNIR else None,
            threshold=threshold,
            criterion=number,
        )
        if not criterion.confidence or rate.value is None:
            return figure
        if not self._has_interval(criterion, rate):
            # The rate stands without a bound only where it breaks the criterion by itself.
            return replace(figure, bound=1.0 if rate.value > criterion.at_most else None)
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

    def _has_interval(self, criterion: ScoreCriterion, rate: Rate) -> bool:
        """Whether the scores that were kept are enough for a rate's own kind of interval."""
        if not (basis := rate.interval_basis):
            return False
        is_resampled = criterion.moves_threshold and criterion.metric is Metric.FNMR
        return not (self.scores.rest and is_resampled) or basis.method == "threshold"

    def _rate(self, criterion: ScoreCriterion, confidence: float) -> tuple[Rate, float | None]:
        """Returns a rate, and the threshold at which it holds if it has one."""
        threshold = self.threshold if criterion.needs_threshold else None
        if criterion.needs_threshold and threshold is None:
            return _NOTHING, None
        if criterion.moves_threshold:
            if not (figures := self._sweep(confidence, criterion.seed)):
                return _NOTHING, None
            if criterion.metric is Metric.EER:
                return Rate(
                    0, 0, figures.eer, figures.eer_interval, figures.eer_interval_basis
                ), None
            point = next(p for p in figures.operating_points if p.target_fmr == criterion.at_fmr)
            if not point.supported:  # by enough non-mated scores
                return _NOTHING, None
            threshold = point.threshold
            if criterion.metric is Metric.FNMR:
                counts = point.false_non_matches, figures.mated, point.fnmr
                return Rate(*counts, point.fnmr_interval, point.fnmr_interval_basis), threshold
        if threshold is not None and self.scores.sign * threshold < self.scores.floor:
            if criterion.metric in OF_PAIRS:
                return counted_fmr(curve_of(self.scores), self.scores.sign * threshold), threshold
            if criterion.at_fmr is not None and criterion.metric is Metric.FPIR:
                return _NOTHING, None  # counts tell that threshold only to the next mated score
        tries, erring = self._tries(criterion, threshold or 0, confidence)
        procedure = procedure_of([self.profile], self.test.id, criterion.metric, criterion)
        return tries.rate(erring, procedure), threshold

    def _sweep(self, confidence: float, seed: int) -> Figures | None:
        if (how := (confidence, seed)) not in self._sweeps:
            own = {each.at_fmr for each in self.test.criteria if each.at_fmr is not None}
            fmrs, deepest = sorted({*USUAL_FMRS, *own}), self._deepest()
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

    def _tries(
        self, criterion: ScoreCriterion, threshold: float, confidence: float | None
    ) -> tuple[Tries, Flags]:
        """Returns the tries that a rate is over, and which of them err. The EER's are FNMR's."""
        scores, metric, least = self.scores, criterion.metric, self.scores.sign * threshold
        if metric is Metric.FTE:
            return _of_people(self.failures.enrolments, confidence)
        if metric is Metric.FTA and self.failures.acquisitions is not None:
            return _of_people(self.failures.acquisitions, confidence)
        if metric is Metric.FNIR:
            return Searches(scores, confidence).misses(criterion.rank, least)
        if metric is Metric.FPIR:  # each probe again, with its mate out of the gallery
            return Searches(scores[~scores.mated], confidence).false_positives(least)
        usable = np.isfinite(scores.score)
        if metric is Metric.FTA:  # unless every pair is compared, each probe has one mated row
            return Tries(scores.mated, confidence, scores.reference), ~usable
        matched = usable & (scores.similarity() >= least)
        if metric in OF_PAIRS:
            return non_mated_tries(scores, confidence), matched
        rows = scores.mated if metric is Metric.FRR else scores.mated & usable
        return Tries(rows, confidence, scores.reference), ~matched


def _of_people(
    failures: Sequence[tuple[int, bool]], confidence: float | None
) -> tuple[Tries, Flags]:
    people, failed = np.array(failures, dtype=np.int32).reshape(-1, 2).T
    return Tries(np.ones(len(people), bool), confidence, Labels(people, ())), failed > 0


@dataclass
class ScoreCounter:
    """Takes the blocks of scores one by one, and then counts them all."""

    profile: Profile
    test: TechnologyTest
    prepared: Prepared
    failures: Failures
    _blocks: list[bytes] = field(default_factory=list)

    def add(self, block: bytes) -> None:
        self._blocks.append(block)

    def count(self) -> dict[str, Any]:
        """Returns the fields of a `counted` event."""
        frame, rest = table = score_blocks.unpack(self._blocks)
        self._blocks.clear()
        judged, others = self._figures(table)
        usable, is_mated = frame["score"].is_finite(), frame["mated"]
        mated = int((usable & is_mated).sum())
        non_mated = rest.crossing.tries if rest else int((usable & ~is_mated).sum())
        served = self._served(table)
        counts = {
            "subjects": len(served),
            "people": served["probe_person"].n_unique(),
            "mated": mated,
            "non_mated": non_mated,
            "failures": int((~usable).sum()),
            "figures": (*judged, *others),
            "rules": RULES,
        }
        if self.prepared.source != "vendor":
            return counts
        gaps = MissingScores(frame, self.test)
        if not any(gaps.unscored):
            at_worst = []
        elif gaps.can_be_filled:
            at_worst = self._at_worst(gaps)
        else:
            at_worst = [at_worst_by_counts(f, gaps.unscored, mated, non_mated) for f in judged]
        return counts | {"absent_pairs": gaps.pairs, "at_worst": tuple(at_worst)}

    def _criterion_figures(self, table: Table) -> CriterionFigures:
        scores = score_blocks.comparisons_of(table, self.prepared.distance)
        return CriterionFigures(
            self.profile, self.test, scores, self.prepared.threshold, self.failures
        )

    def _figures(self, table: Table) -> tuple[list[Figure], list[Figure]]:
        """Returns the figures of the criteria, and the others that could be measured."""
        figure = self._criterion_figures(table).figure
        judged = [figure(each, number) for number, each in enumerate(self.test.criteria)]
        known = {(each.metric, each.at_fmr, each.rank) for each in judged}
        others = (f for each in self._reported() if (f := figure(each, None)).value is not None)
        return judged, [f for f in others if (f.metric, f.at_fmr, f.rank) not in known]

    def _at_worst(self, gaps: MissingScores) -> list[Figure]:
        distance = self.prepared.distance
        return [
            self._criterion_figures(Table(gaps.filled(each.metric, distance))).figure(each, number)
            for number, each in enumerate(self.test.criteria)
        ]

    def _served(self, table: Table) -> pl.DataFrame:
        """Returns the SUBJECTs who have MIN_TRIALS usable scores of each kind that is judged."""
        frame, rest = table
        least, is_usable = self.test.min_trials, pl.col("score").is_finite()
        served = (
            frame.filter(pl.col("mated") & is_usable)
            .group_by("probe_subject", "probe_person")
            .len()
            .filter(pl.col("len") >= least)
        )
        if not self.test.needs_non_mated:
            return served
        if rest:
            tries = rest.crossing.of_people()
        else:
            strangers = frame.filter(~pl.col("mated") & is_usable)
            tries = np.bincount(
                pl.concat([strangers["probe_person"], strangers["reference_person"]])
            )
        met = np.flatnonzero(tries >= least)
        return served.filter(pl.col("probe_person").is_in(met.tolist()))

    def _reported(self) -> list[ScoreCriterion]:
        metrics = [Metric.FTE, Metric.FTA, Metric.EER, Metric.FNMR, Metric.FRR, Metric.FMR]
        ranks = self.test.searched_ranks
        asked: list[dict[str, Any]] = [{"metric": metric} for metric in metrics]
        asked += [{"metric": Metric.FNMR, "at_fmr": target} for target in USUAL_FMRS]
        asked += [{"metric": Metric.FNIR, "rank": rank} for rank in ranks]
        asked += [{"metric": Metric.FPIR}] if ranks else []
        return [ScoreCriterion(at_most=1, **each) for each in asked]
