"""Counts a TEST's scores into the figures that its verdict rests on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from biorig.method.events import Figure, Prepared
from biorig.method.profile.profile import Profile
from biorig.method.profile.technology_test import ScoreCriterion, TechnologyTest
from biorig.method.state.technology import at_worst_by_counts
from biorig.method.vocabulary import RULES, Metric
from biorig.runner.technology import score_blocks
from biorig.runner.technology.census import Census
from biorig.runner.technology.criterion_figures import CriterionFigures
from biorig.runner.technology.failures import Failures
from biorig.runner.technology.fusion import subsystem_scores
from biorig.runner.technology.group_figures import GroupFigures
from biorig.runner.technology.missing_scores import MissingScores
from biorig.runner.technology.score_blocks import Table
from biorig.runner.technology.search_figures import searched
from biorig.stats.intervals import CONFIDENCE
from biorig.stats.measure import USUAL_FMRS

FEW_ROWS = 1_000_000


@dataclass
class ScoreCounter:
    """Takes the blocks of scores one by one, and then counts them all."""

    profile: Profile
    test: TechnologyTest
    prepared: Prepared
    failures: Failures
    census: Census = field(default_factory=Census)
    confidence: float | None = CONFIDENCE  # of the intervals; with None, nor are there bounds
    _blocks: list[bytes] = field(default_factory=list)

    def add(self, block: bytes) -> None:
        self._blocks.append(block)

    def takes_all(self, blocks: Iterator[bytes]) -> bool:
        """Adds blocks until they are more than a moment's work. Tells whether that was all."""
        rows = 0
        for block in blocks:
            self.add(block)
            if (rows := rows + pl.scan_parquet(block).select(pl.len()).collect().item()) > FEW_ROWS:
                return False
        return True

    def count(self) -> dict[str, Any]:
        """Returns the fields of a `counted` event."""
        frame, rest = table = score_blocks.unpack(self._blocks)
        self._blocks.clear()
        whole = self._criterion_figures(table)
        judged = [f for n in range(len(self.test.criteria)) for f in self._judged(whole, n)]
        # Whoever asks for a TEST's rate takes the first of its kind, which must be everybody's.
        figures = sorted([*judged, *self._others(whole, judged)], key=lambda f: bool(f.group))
        splits = GroupFigures(whole, self.census).splits(figures)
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
            "figures": tuple(figures),
            "rules": RULES,
            "splits": () if self.test.samples_of else tuple(splits),
            "searched": searched(whole, len(self.prepared.references)),
        }
        del whole, splits  # as large as the scores
        if self.prepared.fusion:
            # A failed probe's non-mated rows are there only for the subsystems that scored it.
            failures = int((~usable & is_mated).sum())
            return counts | {"failures": failures} | self._of_subsystems(frame)
        if self.prepared.source != "vendor":
            return counts
        gaps = MissingScores(frame, self.test)
        if not any(gaps.unscored):
            at_worst = []
        elif gaps.can_be_filled:
            at_worst = list(self._at_worst(gaps))
        else:
            at_worst = [at_worst_by_counts(f, gaps.unscored, mated, non_mated) for f in judged]
        return counts | {"absent_pairs": gaps.pairs, "at_worst": tuple(at_worst)}

    def _criterion_figures(self, table: Table) -> CriterionFigures:
        scores = score_blocks.comparisons_of(table, self.prepared.distance)
        return CriterionFigures(
            self.profile, self.test, scores, self.prepared.threshold, self.failures, self.confidence
        )

    def _judged(self, whole: CriterionFigures, number: int) -> list[Figure]:
        """Returns a criterion's figure, or one for each of its groups."""
        if (criterion := self.test.criteria[number]).each:
            return list(GroupFigures(whole, self.census).judged(criterion, number))
        return [whole.figure(criterion, number)]

    def _others(self, whole: CriterionFigures, judged: list[Figure]) -> Iterator[Figure]:
        """Yields everybody's figures that no criterion judges, if they could be measured."""
        known = {(each.metric, each.at_fmr, each.rank) for each in judged if not each.group}
        for criterion in self._reported(not self.prepared.is_by_vote):
            rank = criterion.rank if criterion.metric is Metric.FNIR else None
            is_new = (criterion.metric, criterion.at_fmr, rank) not in known
            if is_new and (figure := whole.figure(criterion, None)).value is not None:
                yield figure

    def _at_worst(self, gaps: MissingScores) -> Iterator[Figure]:
        for number, criterion in enumerate(self.test.criteria):
            filled = Table(gaps.filled(criterion.metric, self.prepared.distance))
            yield from self._judged(self._criterion_figures(filled), number)

    def _of_subsystems(self, frame: pl.DataFrame) -> dict[str, Any]:
        """Returns each modality's own figures, and the MFTE under each enrolment policy."""
        subsystems = {}
        for modality, failures in self.failures.subsystems.items():
            threshold, is_distance = subsystem_scores.scale_of(self.prepared, modality)
            table = Table(subsystem_scores.of_modality(frame, modality))
            scores = score_blocks.comparisons_of(table, is_distance)
            own = CriterionFigures(
                self.profile, self.test, scores, threshold, failures, self.confidence
            )
            figures = (own.figure(each, None) for each in self._reported(True))
            subsystems[modality] = tuple(each for each in figures if each.value is not None)
        fte = ScoreCriterion(metric=Metric.FTE, at_most=1)
        no_scores = self._criterion_figures(Table(frame.clear()))  # an FTE needs none
        mfte = {
            policy: replace(no_scores, failures=Failures(enrolments)).figure(fte, None)
            for policy, enrolments in sorted(self.failures.by_policy.items())
        }
        return {"subsystems": subsystems, "mfte": mfte}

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

    def _reported(self, has_curve: bool) -> list[ScoreCriterion]:
        metrics = [Metric.FTE, Metric.FTA, Metric.EER, Metric.FNMR, Metric.FRR, Metric.FMR]
        ranks = self.test.searched_ranks
        asked: list[dict[str, Any]] = [{"metric": metric} for metric in metrics]
        asked += [{"metric": Metric.FNMR, "at_fmr": target} for target in USUAL_FMRS]
        asked += [{"metric": Metric.FNIR, "rank": rank} for rank in ranks]
        asked += [{"metric": Metric.FPIR}] if ranks else []
        criteria = [each.for_everybody() for each in self.test.criteria if each.each]
        criteria += (ScoreCriterion(at_most=1, **each) for each in asked)
        return [each for each in dict.fromkeys(criteria) if has_curve or not each.moves_threshold]
