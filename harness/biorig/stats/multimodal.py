"""Lines up several subsystems' scores, fuses them, and measures each beside the result."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from typing import Any, cast, get_args

import numpy as np

from biorig.errors import BadInput
from biorig.stats.arrays import Flags, Floats, Numbers
from biorig.stats.comparisons import Comparisons, Grouping, Labels
from biorig.stats.curve import Curve
from biorig.stats.fusion import (
    DecisionFusion,
    FittedOn,
    Missing,
    Normalisation,
    ScoreFusion,
    ScoreRule,
    fit,
    held_out,
    votes_needed,
)
from biorig.stats.measure import MeasureOptions, measure, measure_each
from biorig.stats.repeatability import Setup
from biorig.stats.results import Figures
from biorig.stats.tries import Rate, Tries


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


@dataclass(frozen=True, eq=False)
class Paired:
    """Comparisons lined up, so that each row is one presentation to all subsystems."""

    rows: Comparisons  # every comparison that any subsystem made, without a score
    scores: Floats  # a column for each subsystem
    quality: Floats | None
    made: Flags  # whether each subsystem has a row for the comparison
    by: str  # what told which rows belong together

    def digest(self) -> str:
        digest = sha256(self.rows.mated.tobytes() + self.made.tobytes())
        for labels in (self.rows.reference, self.rows.probe, self.rows.search):
            if labels is not None:
                digest.update(repr(list(labels.names)).encode())
                digest.update(labels.codes.astype("<i4").tobytes())
        return digest.hexdigest()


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
    if thinned := [name for name, each in systems.items() if each.rest]:
        raise BadInput(f"{thinned[0]}: thinned scores cannot be fused; give every score")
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
    if not (need := votes_needed(how.rule, count)):
        rules = ", ".join(get_args(ScoreRule))
        raise BadInput(f"{how.rule!r} is no fusion rule; use {rules}, and, or, or K-of-{count}")
    if len(how.weights):
        raise BadInput("decisions are not weighed; leave the weights out, or use the rule weighted")
    return need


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
        replace(
            each[0],
            eer=None,
            eer_interval=None,
            eer_interval_basis=None,
            operating_points=points,
            bootstrap=0,
        ),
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


def pair(systems: Mapping[str, Comparisons]) -> Paired:
    """Pairs rows by people, by the sample's name if the subsystems share those, then in order."""
    parts = list(systems.values())
    if len(parts) < 2 or any(part.pad for part in parts):
        raise BadInput("fusion needs the comparison scores of two subsystems or more")
    rows = _stacked(parts)
    keys = rows.mated.astype(np.int64)
    for labels in (rows.reference, rows.probe, rows.search, rows.species):
        if labels is not None:
            keys = np.unique(keys * len(labels.names) + labels.codes, return_inverse=True)[1]
    own = np.split(keys, np.cumsum([len(part.score) for part in parts[:-1]]))
    counts = np.array([np.bincount(part, minlength=keys.max(initial=0) + 1) for part in own])
    most = counts.max(axis=0)
    if len(uneven := np.argwhere((counts > 0) & (counts < most))):
        raise BadInput(
            f"{list(systems)[uneven[0, 0]]} repeats a comparison less often than another "
            "subsystem, so their rows cannot be paired; give reference, probe and search "
            "columns, or a row with an empty score for each one that is missing"
        )
    if not counts.all(axis=0).any():
        raise BadInput("the subsystems have no comparison in common; use the same ids in each")
    places = [(most.cumsum() - most)[part] + _repeat(part) for part in own]
    scores, quality = np.full((2, most.sum(), len(parts)), np.nan)
    made = np.zeros(scores.shape, bool)
    for column, (part, place) in enumerate(zip(parts, places, strict=True)):
        scores[place, column], made[place, column] = part.score, True
        quality[place, column] = np.nan if part.quality is None else part.quality
    by = ["people"] * (rows.reference is not None) + ["sample"] * (rows.search is not None)
    return Paired(
        rows[np.unique(np.concatenate(places), return_index=True)[1]],
        scores,
        quality if all(part.quality is not None for part in parts) else None,
        made,
        " and ".join(by + ["order"] * bool(most.max() > 1)),
    )


def _stacked(parts: Sequence[Comparisons]) -> Comparisons:
    mated = np.concatenate([part.mated for part in parts])
    searches = [set(part.search.names if part.search else ()) for part in parts]
    blank = [Labels(np.zeros(len(part.score), np.int32), [""]) for part in parts]
    rows = Comparisons(
        np.full(len(mated), np.nan),
        mated,
        _joined([part.reference for part in parts]),
        _joined([part.probe for part in parts]),
        _joined([part.search for part in parts]) if set.intersection(*searches) else None,
    )
    rows = replace(rows, groups={name: _grouping(parts, name, rows) for name in parts[0].groups})
    if not any(part.species for part in parts):
        return rows
    species = [part.species or none for part, none in zip(parts, blank, strict=True)]
    return replace(rows, species=_joined(species))


def _grouping(parts: Sequence[Comparisons], column: str, stacked: Comparisons) -> Grouping:
    """Returns a column's groups for the stacked rows. A person's is the first that a part gives."""
    own = [part.groups.get(column, Grouping()) for part in parts]
    known: dict[str, str] = {}
    for part, labels in zip(parts, (each.of_people for each in own), strict=True):
        if labels and part.reference:
            for person, code in zip(part.reference.names, labels.codes.tolist(), strict=True):
                known[person] = known.get(person) or labels.names[code]
    people = stacked.reference.names if known and stacked.reference else ()
    of_people = Labels.of([known.get(person, "") for person in people]) if people else None
    return Grouping(_joined([each.of_rows for each in own]), of_people)


def _joined(columns: Sequence[Labels | None]) -> Labels | None:
    known = [column for column in columns if column is not None]
    if len(known) < len(columns):
        return None
    names = sorted({name for column in known for name in column.names})
    code = {name: n for n, name in enumerate(names)}
    codes = [np.array([code[name] for name in c.names], np.int32)[c.codes] for c in known]
    return Labels(np.concatenate(codes), names)


def _repeat(keys: Numbers) -> Numbers:
    """Returns, for each row, how many earlier rows have the same key."""
    order = np.argsort(keys, kind="stable")
    repeat = np.empty(len(keys), np.int64)
    repeat[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return repeat
