"""Fuses several subsystems' scores, and measures each of them beside the result."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, cast, get_args

import numpy as np

from biorig.errors import BadInput
from biorig.stats.arrays import Flags, Floats
from biorig.stats.comparisons import Comparisons
from biorig.stats.curve import Curve
from biorig.stats.fusion import DecisionFusion, Missing, Normalisation, ScoreFusion, ScoreRule
from biorig.stats.fusion_fitting import fit, held_out
from biorig.stats.measure import MeasureOptions, measure, measure_each
from biorig.stats.pairing import Paired, pair
from biorig.stats.repeatability import Setup
from biorig.stats.results import Figures
from biorig.stats.tries import Rate, Tries

FittedOn = Literal["other people", "the same people", "nothing"]


@dataclass(frozen=True)
class FusionOptions:
    """How to fuse."""

    rule: str  # a score rule, "and", "or", or such as "2-of-3"
    normalisation: Normalisation = "min-max"
    weights: Sequence[float] = ()
    missing: Missing = "fail"
    fit_on_all: bool = False


@dataclass(frozen=True)
class Fusion:
    """The fusion that was applied."""

    setup: Setup  # its parameters are fitted on everyone, for use on people to come
    digest: str
    fitted_on: FittedOn  # for the figures
    mfte: dict[str, Rate]  # by policy


@dataclass(frozen=True)
class Fused:
    """All that `fuse` finds."""

    figures: Figures
    fusion: Fusion
    subsystems: dict[str, Figures]
    comparisons: Comparisons | None  # the fused scores; decisions have none


def mfte(enrolled: Flags, confidence: float | None = 0.95) -> dict[str, Rate]:
    """Returns the MFTE under each policy (4.4.2), from a person's row of flags by modality."""
    people = Tries(np.ones(len(enrolled), bool), confidence)
    held = enrolled.sum(axis=1)
    return {"any": people.rate(held == 0), "all": people.rate(held < enrolled.shape[1])}


def fuse(
    systems: Mapping[str, Comparisons], how: FusionOptions, options: MeasureOptions | None = None
) -> Fused:
    """Fuses and measures. For decisions, each subsystem's threshold is set to each target FMR."""
    options = options or MeasureOptions()
    need = _need(how, len(systems))
    paired = pair(systems)
    subsystems = measure_each(systems, replace(options, thresholds=()))  # those are for the fusion
    distances = [bool(system.distance) for system in systems.values()]
    fitted_on: FittedOn = "the same people" if how.fit_on_all else "other people"
    if not need and how.normalisation == "none" and how.rule != "logistic":
        fitted_on = "nothing"
    everyone = np.ones(len(paired.scores), bool)
    held = fitted_on == "other people"
    splits = list(held_out(paired.rows, options.seed)) if held else [(everyone, everyone)]
    comparisons = None
    if need:
        vote = DecisionFusion(need, len(systems), how.missing)
        figures, function = _of_decisions(paired, vote, distances, splits, options)
    else:
        comparisons, function = _of_scores(paired, how, distances, splits)
        figures = measure(comparisons, options)
    setup = Setup(
        "decision" if need else "score",
        function,
        [{"name": name, "distance": bool(system.distance)} for name, system in systems.items()],
        {"by": paired.by, "comparisons": len(everyone), "digest": paired.digest()},
    )
    fusion = Fusion(setup, setup.digest(), fitted_on, _enrolment(paired, figures.confidence))
    return Fused(figures, fusion, subsystems, comparisons)


def _need(how: FusionOptions, count: int) -> int | None:
    """Returns how many subsystems must accept, or None for a score rule."""
    if how.rule in get_args(ScoreRule):
        return None
    named = {"and": f"{count}-of-{count}", "or": f"1-of-{count}"}.get(how.rule, how.rule)
    if not (found := re.fullmatch(rf"([1-9]\d*)-of-{count}", named)):
        rules = ", ".join(get_args(ScoreRule))
        raise BadInput(f"{how.rule!r} is no fusion rule; use {rules}, and, or, or K-of-{count}")
    if len(how.weights):
        raise BadInput("decisions are not weighed; leave the weights out, or use the rule weighted")
    return int(found[1])


def _of_scores(
    paired: Paired, how: FusionOptions, distances: list[bool], splits: list[tuple[Flags, Flags]]
) -> tuple[Comparisons, dict[str, Any]]:
    bona_fide = np.logical_or(*paired.rows.classes())

    def fitted(rows: Flags) -> ScoreFusion:
        return fit(
            paired.scores[rows & bona_fide],
            paired.rows.mated[rows & bona_fide],
            cast(ScoreRule, how.rule),
            how.normalisation,
            distances=distances,
            weights=how.weights,
            missing=how.missing,
        )

    fused = np.empty(len(paired.scores))
    for fitting, scored in splits:
        quality = None if paired.quality is None else paired.quality[scored]
        fused[scored] = fitted(fitting)(paired.scores[scored], quality)
    return replace(paired.rows, score=fused, distance=False), asdict(fitted(bona_fide))


def _of_decisions(
    paired: Paired,
    vote: DecisionFusion,
    distances: list[bool],
    splits: list[tuple[Flags, Flags]],
    options: MeasureOptions,
) -> tuple[Figures, dict[str, Any]]:
    if len(options.thresholds) or len(options.ranks):
        raise BadInput("fused decisions have no threshold and no rank; give each subsystem's FMR")
    signs = np.where(distances, -1, 1)
    similarity = paired.scores * signs
    mated, non_mated = paired.rows.classes()

    def thresholds(rows: Flags) -> Floats:
        """Returns the subsystems' thresholds, a row for each target."""
        curves = [Curve.of(s[rows & mated], s[rows & non_mated]) for s in similarity.T]
        return np.array([[curve.threshold_at(fmr) for curve in curves] for fmr in options.targets])

    decisions = np.empty((len(options.targets), len(similarity)))
    for fitting, scored in splits:
        for decided, cut in zip(decisions, thresholds(fitting), strict=True):
            scores = similarity[scored]
            decided[scored] = vote(np.where(np.isfinite(scores), scores >= cut, np.nan))
    # Only counts are wanted, and their intervals need no replicates.
    counting = replace(options, fmr=(), thresholds=[1], bootstrap=min(options.bootstrap, 1))
    each = [measure(replace(paired.rows, score=d, distance=False), counting) for d in decisions]
    points = [
        replace(figures.operating_points[0], target_fmr=float(fmr))
        for figures, fmr in zip(each, options.targets, strict=True)
    ]
    cuts = (thresholds(mated | non_mated) * signs).tolist()
    return (
        replace(each[0], eer=None, eer_interval=None, operating_points=points, bootstrap=0),
        asdict(vote) | {"thresholds": dict(zip(map(str, options.targets), cuts, strict=True))},
    )


def _enrolment(paired: Paired, confidence: float | None) -> dict[str, Rate]:
    """Returns the MFTE. A reference is enrolled in a subsystem that gave it a usable score."""
    if (reference := paired.rows.reference) is None:
        return {}
    size = len(reference.names)
    enrolled = [np.bincount(reference.codes, np.isfinite(s), size) > 0 for s in paired.scores.T]
    tried = np.bincount(reference.codes, minlength=size) > 0
    return mfte(np.column_stack(enrolled)[tried], confidence)
