"""Fits a score fusion, and keeps the people it is fitted on from those it is scored on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from biorig.errors import Argument, BadInput
from biorig.stats.arrays import Flags, Floats
from biorig.stats.comparisons import Comparisons
from biorig.stats.fusion import Missing, Normalisation, Scale, ScoreFusion, ScoreRule

FOLDS = 5
RIDGE = 1e-6  # keeps the logistic weights finite when the classes do not overlap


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
        return Scale(
            float(scores.max() if distance else scores.min()), sign * float(np.ptp(scores))
        )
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
