"""Finds the scores that a vendor's file lacks, and fills them in as errors.

A file does not say how many rows it should have. So people with equally many mated rows are taken
to have given equally many samples, and pairs of such people to be due equally many rows.
"""

from functools import cached_property

import numpy as np
import polars as pl

from biorig.method.profile.technology_test import OF_SEARCHES, TechnologyTest
from biorig.method.state.technology import Unscored
from biorig.method.vocabulary import Metric
from biorig.runner.technology import score_blocks
from biorig.stats.bounds import pairs_of

_BEYOND_ANY_SCORE = 1e300

_PROBE, _REFERENCE = pl.col("probe_person"), pl.col("reference_person")
_EITHER_WAY = pl.min_horizontal(_PROBE, _REFERENCE), pl.max_horizontal(_PROBE, _REFERENCE)


class MissingScores:
    """What one file lacks. Its memory grows with the file's rows, not with the missing pairs."""

    def __init__(self, frame: pl.DataFrame, test: TechnologyTest) -> None:
        self._frame = frame
        probe, reference = (frame[f"{side}_person"].to_numpy() for side in ("probe", "reference"))
        size = max(probe.max(initial=0), reference.max(initial=0)) + 1
        self._probes, self._references = (
            np.bincount(side, minlength=size) > 0 for side in (probe, reference)
        )
        self._mated_rows = np.bincount(probe[frame["mated"].to_numpy()], minlength=size)
        is_due = self._probes & self._references & (not test.sampled_pairs)
        self._unmated = np.flatnonzero(is_due & (self._mated_rows == 0))

        # A search must meet the whole gallery, so there a pair is due rows in both directions.
        self._is_directed = any(each.metric in OF_SEARCHES for each in test.criteria)
        low, high = (_PROBE, _REFERENCE) if self._is_directed else _EITHER_WAY
        self._pair = low.alias("low"), high.alias("high")
        is_crossed = test.needs_non_mated and not test.sampled_pairs
        self._met = self._pairs_met(frame if is_crossed else frame.clear())
        self._unmet = self._pairs_due - len(self._met) if is_crossed else 0
        # A pair without any row might have had as many as any other.
        self._most_rows = int(self._met["rows"].to_numpy().max(initial=1))
        self._most_mated = int(self._mated_rows.max(initial=1))

        self.pairs = len(self._unmated) + self._unmet + int((self._met["lacks"] > 0).sum())
        absent_mated = len(self._unmated) * self._most_mated
        absent = self._unmet * self._most_rows + int(self._met["lacks"].sum())
        self.can_be_filled = absent_mated + absent <= len(frame)
        empty = frame["mated"].filter(~frame["score"].is_finite())
        self.unscored = Unscored(int(empty.sum()), absent_mated, int((~empty).sum()) + absent)

    def filled(self, metric: Metric, distance: bool) -> pl.DataFrame:
        """Returns the file with each gap as an error of that metric. Needs `can_be_filled`."""
        absent = self._absent
        if metric is Metric.FNIR:  # any search may have lacked that rival, so each is one lost
            absent = absent.with_columns(mated=True, reference_person=_PROBE)
        frame = pl.concat([self._frame, absent])
        if metric is Metric.FTA:
            return frame
        best = -_BEYOND_ANY_SCORE if distance else _BEYOND_ANY_SCORE
        worst, score = pl.when("mated").then(-best).otherwise(best), pl.col("score")
        return frame.with_columns(score=pl.when(score.is_finite()).then(score).otherwise(worst))

    @property
    def _pairs_due(self) -> int:
        """The number of pairs that could have met, which two probes or two references cannot."""
        probes, references = self._probes, self._references
        if self._is_directed:
            return int(probes.sum() * references.sum() - (probes & references).sum())
        groups = probes | references, probes & ~references, references & ~probes
        everyone, *one_sided = (pairs_of(int(group.sum())) for group in groups)
        return everyone - sum(one_sided)

    def _pairs_met(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Returns each pair that has non-mated rows, with how many it has and how many it lacks."""
        met = (
            frame.lazy()
            .filter(~pl.col("mated"))
            .group_by(self._pair)
            .agg(
                _PROBE.first(),
                _REFERENCE.first(),
                rows=pl.len().cast(pl.Int64),
                both_ways=_PROBE.min() != _PROBE.max(),
            )
            .collect()
        )
        probe, reference = (met[f"{side}_person"].to_numpy() for side in ("probe", "reference"))
        # Only their own rows tell the samples of people who are not enrolled.
        unenrolled = np.zeros_like(self._mated_rows)
        np.maximum.at(unenrolled, probe, met["rows"].to_numpy())
        samples = np.where(self._references, self._mated_rows, -unenrolled)
        kinds = np.array([samples[probe], samples[reference]])
        if met["both_ways"].any():  # otherwise it can matter which of the two is the probe
            kinds.sort(axis=0)
        rows = pl.col("rows")
        return met.with_columns(one=kinds[0], other=kinds[1]).select(
            *self._pair, _PROBE, _REFERENCE, rows, lacks=rows.max().over("one", "other") - rows
        )

    def _pairs_unmet(self) -> pl.DataFrame:
        probes, references = (
            pl.DataFrame({f"{side}_person": np.flatnonzero(flags).astype(np.int32)})
            for side, flags in (("probe", self._probes), ("reference", self._references))
        )
        return (
            probes.join(references, how="cross")
            .filter(_PROBE != _REFERENCE)
            .with_columns(self._pair)
            .join(self._met, on=["low", "high"], how="anti")
            .sort(_PROBE, _REFERENCE)
            .unique(["low", "high"], keep="first")
        )

    @cached_property
    def _absent(self) -> pl.DataFrame:
        """The rows that are not there, without a score, each of a sample of its own."""
        unmated = pl.DataFrame({"probe_person": self._unmated, "reference_person": self._unmated})
        parts = [
            self._met.filter(pl.col("lacks") > 0),
            unmated.with_columns(lacks=self._most_mated),
        ]
        if self._unmet:
            parts.append(self._pairs_unmet().with_columns(lacks=self._most_rows))
        pairs = pl.concat(
            (p.select(_PROBE, _REFERENCE, "lacks") for p in parts), how="vertical_relaxed"
        )
        probe, reference = pairs.to_numpy()[:, :2].repeat(pairs["lacks"], axis=0).T
        sample = self._frame["probe_sample"].to_numpy().max(initial=0) + 1 + np.arange(len(probe))
        columns = sample, probe, probe, reference, reference, probe == reference, np.nan
        return pl.DataFrame(score_blocks.rows(*columns))
