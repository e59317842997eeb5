"""Fusion functions (ISO/IEC 19795-2 Amd 1). They hold plain parameters, fit to be journalled.

Arrays have a row for each comparison and a column for each subsystem. NaN is a missing modality.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from biorig.errors import BadInput
from biorig.stats.arrays import Floats

ScoreRule = Literal["sum", "weighted", "quality", "min", "max", "logistic"]
Normalisation = Literal["min-max", "z", "tanh", "none"]
Missing = Literal["fail", "skip"]  # to skip lets an attacker choose the weakest modality


@dataclass(frozen=True)
class Scale:
    """Brings one subsystem's scores to the common range. For distances the spread is negative."""

    centre: float = 0.0
    spread: float = 1.0
    tanh: bool = False

    def __call__(self, scores: Floats) -> Floats:
        standard = (np.where(np.isfinite(scores), scores, np.nan) - self.centre) / self.spread
        return (np.tanh(0.01 * standard) + 1) / 2 if self.tanh else standard


@dataclass(frozen=True)
class ScoreFusion:
    """Fuses scores into a similarity. The logistic rule's is a log-likelihood ratio."""

    rule: ScoreRule
    scales: tuple[Scale, ...]
    weights: tuple[float, ...]
    missing: Missing = "fail"
    bias: float = 0.0
    neutral: tuple[float, ...] = ()  # logistic: what stands in for a skipped score, once scaled

    def __call__(self, scores: Floats, quality: Floats | None = None) -> Floats:
        _check_width(scores, len(self.scales))
        scaled = np.column_stack([scale(scores[:, n]) for n, scale in enumerate(self.scales)])
        weights = np.broadcast_to(self.weights, scaled.shape)
        if self.rule == "quality":
            if quality is None or (quality < 0).any():
                raise BadInput("weighing by quality needs a quality of 0 or more with each score")
            weights = weights * quality
        present = np.isfinite(scaled) & np.isfinite(weights)
        answered = present.all(axis=1) if self.missing == "fail" else present.any(axis=1)
        return np.where(
            answered, self._combined(np.where(present, scaled, np.nan), weights), np.nan
        )

    def _combined(self, scaled: Floats, weights: Floats) -> Floats:
        absent = np.isnan(scaled)
        if self.rule in ("min", "max"):
            fused = (np.fmin if self.rule == "min" else np.fmax).reduce(scaled, axis=1)
        elif self.rule == "logistic":
            fused = (np.where(absent, self.neutral or 0.0, scaled) * weights).sum(
                axis=1
            ) + self.bias
        else:  # those present share the whole weight, so that the threshold keeps its meaning
            with np.errstate(divide="ignore", invalid="ignore"):
                share = np.sum(self.weights) / np.where(absent, 0, weights).sum(axis=1)
                fused = np.nansum(scaled * weights, axis=1) * share
        return np.asarray(fused)

    def one(
        self, scores: Sequence[float | None], quality: Sequence[float | None] | None = None
    ) -> float | None:
        """Fuses the scores of one presentation. None is no score."""
        qualities = None if quality is None else np.array([quality], dtype=float)
        (fused,) = self(np.array([scores], dtype=float), qualities)
        return None if np.isnan(fused) else float(fused)


@dataclass(frozen=True)
class DecisionFusion:
    """Accepts when `need` of the subsystems do: 1 is OR, and all of them is AND."""

    need: int
    subsystems: int
    missing: Missing = "fail"

    def __post_init__(self) -> None:
        if not 1 <= self.need <= self.subsystems:
            raise BadInput(
                f"{self.need} of {self.subsystems} cannot be; give 1 to {self.subsystems}"
            )

    def __call__(self, matched: Floats) -> Floats:
        """Fuses decisions: 1 is a match, 0 none, and NaN if a missing modality could turn it."""
        _check_width(matched, self.subsystems)
        votes, absent = np.nansum(matched, axis=1), np.isnan(matched).sum(axis=1)
        if self.missing == "skip":
            accepted = votes >= np.minimum(self.need, self.subsystems - absent)
            return np.where(absent < self.subsystems, accepted, np.nan)
        return np.where(votes >= self.need, 1.0, np.where(votes + absent < self.need, 0.0, np.nan))

    def one(self, matched: Sequence[bool | None]) -> bool | None:
        """Fuses the decisions of one presentation. None is no decision."""
        (fused,) = self(np.array([matched], dtype=float))
        return None if np.isnan(fused) else bool(fused)


def _check_width(table: Floats, subsystems: int) -> None:
    if table.shape[1] != subsystems:
        raise BadInput(f"{table.shape[1]} results for {subsystems} subsystems; give one for each")
