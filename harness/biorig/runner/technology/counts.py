"""Counts a TEST's scores into the figures that its verdict rests on, in a process of its own."""

from typing import Any

import numpy as np
import polars as pl

from biorig.method.events import Figure, Prepared
from biorig.method.profile.technology_test import ScoreCriterion, TechnologyTest
from biorig.method.state.figures import at_worst_by_counts
from biorig.method.vocabulary import RULES, Metric
from biorig.runner.technology import score_blocks
from biorig.runner.technology.criterion_figures import CriterionFigures, Failures
from biorig.runner.technology.missing_scores import MissingScores
from biorig.stats.measure import USUAL_FMRS


class ScoreCounter:
    """Takes the blocks of scores one by one, and then counts them all."""

    def __init__(
        self,
        test: TechnologyTest,
        prepared: Prepared,
        enrolments: Failures,
        acquisitions: Failures | None,
    ) -> None:
        self._test = test
        self._prepared = prepared
        self._failures = enrolments, acquisitions
        self._blocks: list[bytes] = []

    def add(self, block: bytes) -> None:
        self._blocks.append(block)

    def count(self) -> dict[str, Any]:
        """Returns the fields of a `counted` event."""
        frame = score_blocks.unpack(self._blocks)
        self._blocks.clear()
        judged, others = self._figures(frame)
        usable, is_mated = frame["score"].is_finite(), frame["mated"]
        mated, non_mated = int((usable & is_mated).sum()), int((usable & ~is_mated).sum())
        served = self._served(frame)
        counts = {
            "subjects": len(served),
            "people": served["probe_person"].n_unique(),
            "mated": mated,
            "non_mated": non_mated,
            "failures": len(frame) - mated - non_mated,
            "figures": (*judged, *others),
            "rules": RULES,
        }
        if self._prepared.source != "vendor":
            return counts
        gaps = MissingScores(frame, self._test)
        if not any(gaps.unscored):
            at_worst = []
        elif gaps.can_be_filled:
            at_worst = self._at_worst(gaps)
        else:
            at_worst = [at_worst_by_counts(f, gaps.unscored, mated, non_mated) for f in judged]
        return counts | {"absent_pairs": gaps.pairs, "at_worst": tuple(at_worst)}

    def _criterion_figures(self, frame: pl.DataFrame) -> CriterionFigures:
        scores = score_blocks.comparisons_of(frame, self._prepared.distance)
        return CriterionFigures(self._test, scores, self._prepared.threshold, *self._failures)

    def _figures(self, frame: pl.DataFrame) -> tuple[list[Figure], list[Figure]]:
        """Returns the figures of the criteria, and the others that could be measured."""
        figure = self._criterion_figures(frame).figure
        judged = [figure(each, number) for number, each in enumerate(self._test.criteria)]
        known = {(each.metric, each.at_fmr, each.rank) for each in judged}
        others = (figure(each, None) for each in self._reported())
        return judged, [
            f for f in others if f.value is not None and (f.metric, f.at_fmr, f.rank) not in known
        ]

    def _at_worst(self, gaps: MissingScores) -> list[Figure]:
        distance = self._prepared.distance
        return [
            self._criterion_figures(gaps.filled(each.metric, distance)).figure(each, number)
            for number, each in enumerate(self._test.criteria)
        ]

    def _served(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Returns the SUBJECTs who have MIN_TRIALS usable scores of each kind that is judged."""
        least, is_usable = self._test.min_trials, pl.col("score").is_finite()
        served = (
            frame.filter(pl.col("mated") & is_usable)
            .group_by("probe_subject", "probe_person")
            .len()
            .filter(pl.col("len") >= least)
        )
        if not self._test.needs_non_mated:
            return served
        strangers = frame.select(~pl.col("mated") & is_usable).to_series().to_numpy()
        sides = [frame[f"{side}_person"].to_numpy()[strangers] for side in ("probe", "reference")]
        met = np.flatnonzero(np.bincount(np.concatenate(sides)) >= least)
        return served.filter(pl.col("probe_person").is_in(met.tolist()))

    def _reported(self) -> list[ScoreCriterion]:
        metrics = [Metric.FTE, Metric.FTA, Metric.EER, Metric.FNMR, Metric.FRR, Metric.FMR]
        ranks = self._test.searched_ranks
        asked: list[dict[str, Any]] = [{"metric": metric} for metric in metrics]
        asked += [{"metric": Metric.FNMR, "at_fmr": target} for target in USUAL_FMRS]
        asked += [{"metric": Metric.FNIR, "rank": rank} for rank in ranks]
        asked += [{"metric": Metric.FPIR}] if ranks else []
        return [ScoreCriterion(at_most=1, **each) for each in asked]
