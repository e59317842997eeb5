"""Fusion functions (ISO/IEC 19795-2 Amd 1), and their fitting. They hold plain parameters.

Arrays have a row for each comparison and a column for each subsystem. NaN is a missing modality.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from biorig.errors import Argument, BadInput
from biorig.stats.arrays import Flags, Floats
from biorig.stats.comparisons import Comparisons

ScoreRule = Literal["sum", "weighted", "quality", "min", "max", "logistic"]
Normalisation = Literal["min-max", "z", "tanh", "none"]
Missing = Literal["fail", "skip"]  # to skip lets an attacker choose the weakest modality
FittedOn = Literal["other people", "the same people", "nothing"]

FOLDS = 5
RIDGE = 1e-6  # keeps the logistic weights finite when the classes do not overlap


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
        fused = self._combined(np.where(present, scaled, np.nan), weights)
        return np.where(answered, fused, np.nan)

    def _combined(self, scaled: Floats, weights: Floats) -> Floats:
        absent = np.isnan(scaled)
        if self.rule in ("min", "max"):
            fused = (np.fmin if self.rule == "min" else np.fmax).reduce(scaled, axis=1)
        elif self.rule == "logistic":
            filled = np.where(absent, self.neutral or 0.0, scaled)
            fused = (filled * weights).sum(axis=1) + self.bias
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


def votes_needed(rule: str, subsystems: int) -> int | None:
    """Returns the K of a rule "K-of-N", "and" or "or", or None for any other word."""
    found = re.fullmatch(rf"([1-9]\d*)-of-{subsystems}", rule)
    return int(found[1]) if found else {"and": subsystems, "or": 1}.get(rule)


def _check_width(table: Floats, subsystems: int) -> None:
    if table.shape[1] != subsystems:
        raise BadInput(f"{table.shape[1]} results for {subsystems} subsystems; give one for each")


def fit(
    scores: Floats,
    mated: Flags,
    rule: ScoreRule,
    normalisation: Normalisation = "min-max",
    *,
    distances: Sequence[bool] = (),
    weights: Sequence[float] = (),
    missing: Missing = "fail",
) -> ScoreFusion:
    """Returns a fusion fitted to `scores`, a column for each subsystem.

    Only the logistic rule fits its weights.
    """
    count = scores.shape[1]
    if rule == "weighted" or len(weights):
        if rule not in ("weighted", "quality"):
            raise BadInput(f"the rule {rule} takes no weights; use the rule weighted")
        if len(weights) != count or not all(0 < weight < np.inf for weight in weights):
            raise BadInput(f"give a weight above 0 for each of the {count} subsystems")
    scales = tuple(
        _scale(column, normalisation, distance)
        for column, distance in zip(scores.T, distances or [False] * count, strict=True)
    )
    fusion = ScoreFusion(rule, scales, tuple(map(float, weights)) or (1.0,) * count, missing)
    if rule != "logistic":
        return fusion
    whole = np.isfinite(scores).all(axis=1)
    scaled = np.column_stack([scale(scores[whole, n]) for n, scale in enumerate(scales)])
    return _logistic(fusion, scaled, mated[whole])


def _scale(scores: Floats, normalisation: Normalisation, distance: bool) -> Scale:
    sign = -1.0 if distance else 1.0
    if normalisation == "none":
        return Scale(0.0, sign)
    scores = scores[np.isfinite(scores)]
    if not len(scores) or not np.ptp(scores):
        raise BadInput("a subsystem has no two different scores to fit on; bring more people")
    if normalisation == "min-max":
        least_alike = scores.max() if distance else scores.min()
        return Scale(float(least_alike), sign * float(np.ptp(scores)))
    return Scale(float(scores.mean()), sign * float(scores.std()), tanh=normalisation == "tanh")


def _logistic(fusion: ScoreFusion, scaled: Floats, mated: Flags) -> ScoreFusion:
    """Fits by Newton's method, halving a step that overshoots. Both classes weigh the same."""
    if mated.all() or not mated.any():
        raise BadInput("logistic fusion needs whole mated and non-mated rows; bring more people")
    neutral = (scaled[mated].mean(axis=0) + scaled[~mated].mean(axis=0)) / 2
    spread = np.where(np.ptp(scaled, axis=0), scaled.std(axis=0), 1.0)
    signed = np.column_stack([(scaled - neutral) / spread, np.ones(len(scaled))])
    signed[~mated] *= -1
    share = np.where(mated, 0.5 / mated.sum(), 0.5 / (~mated).sum())

    def loss(at: Floats) -> float:
        return float(share @ np.logaddexp(0, -signed @ at) + RIDGE * at @ at / 2)

    found = np.zeros(signed.shape[1])
    least = loss(found)
    for _ in range(100):
        wrong = (1 - np.tanh(signed @ found / 2)) / 2
        slope = signed.T @ (share * wrong) - RIDGE * found
        bend = (signed.T * (share * wrong * (1 - wrong))) @ signed + RIDGE * np.eye(len(found))
        step = np.linalg.solve(bend, slope)
        if step @ slope < 1e-12:
            break
        while (lower := loss(found + step)) > least:
            step /= 2
        found, least = found + step, lower
    weights = found[:-1] / spread
    bias = float(found[-1] - weights @ neutral)
    return replace(
        fusion, weights=tuple(weights.tolist()), bias=bias, neutral=tuple(neutral.tolist())
    )


def held_out(rows: Comparisons, seed: int) -> Iterator[tuple[Flags, Flags]]:
    """Yields rows to fit on and rows to score, with no person in both. Each is scored once.

    People are dealt into folds, and each fit leaves out two. A row within one fold goes with a
    second that varies, so that mated and non-mated rows meet the same fits.
    """
    if rows.reference is None or len(rows.reference.names) < FOLDS:
        raise BadInput(
            f"fitting on other people needs the ids of {FOLDS} or more; "
            "give reference and probe columns, or ",
            Argument("fit_on_all"),
        )
    dealt = np.random.default_rng(seed).permutation(len(rows.reference.names))
    turn, fold = np.divmod(dealt, FOLDS)
    first, second = fold[rows.reference.codes], fold[(rows.probe or rows.reference).codes]
    spare = ((fold + 1 + turn % (FOLDS - 1)) % FOLDS)[rows.reference.codes]
    own = 1 << first | 1 << second
    home = np.where(first == second, own | 1 << spare, own)
    for a, b in combinations(range(FOLDS), 2):
        left_out = 1 << a | 1 << b
        yield own & left_out == 0, home == left_out
