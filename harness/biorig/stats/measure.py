"""Measures one system: its figures overall, for each attack species and for each group."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from biorig.errors import Argument, BadInput
from biorig.stats.arrays import Flags, Floats
from biorig.stats.attacks import attack_eers, attacks_as_non_mated, has_only_attacks, without_fmr
from biorig.stats.bootstrap import replicates
from biorig.stats.bounds import Interval, check_confidence, spanning
from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.curve import Curve, ThinnedCurve, allowed_errors
from biorig.stats.groups import by_group, with_failures
from biorig.stats.identification import Searches
from biorig.stats.intervals import CONFIDENCE, Basis
from biorig.stats.results import Attack, ByGroup, Figures, OperatingPoint, Rank
from biorig.stats.tries import Rate, Tries, non_mated_tries

USUAL_FMRS = (0.01, 0.001, 0.0001)
MAX_REPLICATES = 100_000
SUPPORT = 3  # a target must allow this many false matches: the rule of three


def supports(non_mated: int, target: float) -> bool:
    """Whether so many non-mated scores are enough to set a threshold at a target FMR."""
    return allowed_errors(target, non_mated) >= SUPPORT


@dataclass(frozen=True)
class MeasureOptions:
    """What to measure. With neither FMRs nor thresholds, the usual FMRs are taken."""

    fmr: Sequence[float] = ()
    thresholds: Sequence[float] = ()
    ranks: Sequence[int] = ()
    bootstrap: int = 1000  # replicates; with 0 there is no interval of any kind
    confidence: float = CONFIDENCE
    seed: int = 0
    deepest: float = math.inf  # false matches, beyond which a threshold is not resampled

    def __post_init__(self) -> None:
        check_confidence(self.confidence)
        for target in self.fmr:
            allowed_errors(target, 0)
        if not 0 <= self.bootstrap <= MAX_REPLICATES or self.seed < 0:
            raise BadInput(f"give 0 to {MAX_REPLICATES:,} replicates, and a seed of 0 or more")
        if not all(map(math.isfinite, self.thresholds)):
            raise BadInput("a threshold must be a finite number")

    @property
    def targets(self) -> Sequence[float]:
        return self.fmr if len(self.fmr) or len(self.thresholds) else USUAL_FMRS


def curve_of(comparisons: Comparisons) -> Curve:
    """Returns the curve. Refuses scores that seem to run the wrong way, unless a way was given."""
    similarity = comparisons.similarity()
    mated, non_mated = comparisons.classes()
    if comparisons.rest:
        return ThinnedCurve.with_rest(similarity[mated], similarity[non_mated], comparisons.rest)
    curve = Curve.of(similarity[mated], similarity[non_mated], overwrite=True)
    if comparisons.distance is None and (eer := curve.eer()) > 0.5 + 1e-12:
        raise BadInput(
            f"the EER would be {eer:.1%}; if lower scores are more alike give ",
            Argument("distance"),
            ", and if not, ",
            Argument("similarity"),
        )
    return curve


def curves_of(comparisons: Comparisons) -> dict[str, tuple[Comparisons, Curve]]:
    """Returns the one curve under no name or, for PAD scores, that of each species."""
    if has_only_attacks(comparisons):
        comparisons = attacks_as_non_mated(comparisons)
    whole = curve_of(comparisons)
    curves = {}
    for name, rows in kinds(comparisons.species if comparisons.pad else None, "species").items():
        if np.isfinite(comparisons.score[rows]).any():
            own = comparisons[comparisons.mated | rows]
            part = replace(own, distance=bool(comparisons.distance))
            curves[name] = part, curve_of(part)
    return curves or {"": (comparisons, whole)}


def measure_each(
    systems: Mapping[str, Comparisons], options: MeasureOptions | None = None
) -> dict[str, Figures]:
    """Measures several systems, by name. An error names its system."""
    figures = {}
    for name, comparisons in systems.items():
        try:
            figures[name] = measure(comparisons, options)
        except BadInput as error:
            raise BadInput(f"{name}: ", *error.parts) from error
    return figures


def measure(comparisons: Comparisons, options: MeasureOptions | None = None) -> Figures:
    """Returns one system's EER and operating points, with their intervals."""
    options = options or MeasureOptions()
    confidence = options.confidence if options.bootstrap else None
    targets = options.targets
    curves = list(curves_of(comparisons).values())
    eer, balanced = max((curve.eer(), curve.eer_threshold()) for _, curve in curves)
    thresholds = [max(curve.threshold_at(fmr) for _, curve in curves) for fmr in targets]
    fewest = min(curve.non_mated_count for _, curve in curves)
    drawn = _percentiles(curves, options)
    thinned = curves[0][1] if comparisons.rest else None
    del curves  # as large as the scores

    breakdown = Breakdown(comparisons, confidence)
    searches = Searches(comparisons, confidence) if len(options.ranks) else None

    def ranks(threshold: float) -> list[Rank]:
        return [Rank(r, searches.fnir(r, threshold)) for r in options.ranks] if searches else []

    def point(target: float | None, threshold: float, spread: Interval | None) -> OperatingPoint:
        matched = (comparisons.similarity() >= threshold) & breakdown.usable
        attacks = breakdown.attacks(matched)
        fnmr = breakdown.mated.rate(~matched)
        by_species = comparisons.pad and attacks
        fmr = attacks[0].accepted if by_species else breakdown.non_mated.rate(matched)
        if threshold < comparisons.floor:
            assert thinned
            fmr = counted_fmr(thinned, threshold)
        return OperatingPoint(
            target_fmr=target,
            threshold=comparisons.sign * float(threshold),
            fmr=fmr.errors / fmr.tries,
            fnmr=fnmr.errors / fnmr.tries,
            false_matches=fmr.errors,
            false_non_matches=fnmr.errors,
            supported=target is None
            or (supports(fewest, target) and (not thinned or thinned.reaches(target))),
            fmr_interval=fmr.interval,
            fmr_interval_basis=fmr.interval_basis,
            # The bootstrap knows that the threshold is uncertain, but not of errors unseen.
            fnmr_interval=spanning(fnmr.interval, spread),
            fnmr_interval_basis=_resampled(fnmr) if spread else fnmr.interval_basis,
            frr=breakdown.presented.rate(~matched),
            attacks=attacks,
            groups={},
            ranks=ranks(threshold),
            fpir=searches.fpir(threshold) if searches else None,
        )

    eer_interval = eer_basis = None
    if options.bootstrap and (drawn[0] or not thinned):
        flawless = breakdown.mated.rate(np.zeros_like(breakdown.usable))
        eer_interval = _eer_interval(eer, drawn[0], point(None, balanced, None), flawless)
        eer_basis = _resampled(flawless)
    points = [
        *map(point, map(float, targets), thresholds, drawn[1:]),
        *(point(None, comparisons.sign * given, None) for given in options.thresholds),
    ]
    figures = Figures(
        mated=breakdown.mated.count,
        non_mated=breakdown.non_mated.count,
        failures=int(np.count_nonzero(~breakdown.usable)),
        eer=eer if not thinned or thinned.reaches(None) else None,
        eer_interval=eer_interval,
        eer_interval_basis=eer_basis,
        operating_points=_with_groups(points, comparisons, confidence),
        mated_failures=breakdown.presented.rate(~breakdown.usable),
        ranks=ranks(-np.inf),
        people=len(comparisons.reference.names) if comparisons.reference else None,
        left_out=comparisons.left_out,
        distance=bool(comparisons.distance),
        pad=comparisons.pad,
        confidence=confidence,
        bootstrap=options.bootstrap,
        seed=options.seed,
        searches=searches.counts if searches else None,
        attack_eers=attack_eers(comparisons),
    )
    return without_fmr(figures) if has_only_attacks(comparisons) else figures


def _with_groups(
    points: list[OperatingPoint], comparisons: Comparisons, confidence: float | None
) -> list[OperatingPoint]:
    thresholds = [comparisons.sign * point.threshold for point in points]
    for column, grouping in comparisons.groups.items():
        found = by_group(comparisons, grouping, thresholds, confidence)
        if comparisons.origin and (counts := comparisons.origin.failures.get(column)):
            found = [with_failures(each, counts) for each in found]
        points = [_with_column(p, column, each) for p, each in zip(points, found, strict=True)]
    return points


def _with_column(point: OperatingPoint, column: str, found: ByGroup) -> OperatingPoint:
    if not (labelled := found.as_labelled or found.rates):  # nobody is in any group
        return point
    groups = point.groups or {key: labelled[key] for key in ("fnmr", "fmr")}
    return replace(point, groups=groups, by_group=point.by_group | {column: found})


def counted_fmr(curve: Curve, threshold: float) -> Rate:
    """Returns the FMR below a thinned table's floor. Without the pairs, it has no interval."""
    if not curve.knows(threshold):
        raise BadInput(
            "this table keeps only the highest non-mated scores, and they do not reach down to "
            "that threshold; give a stricter one, or the TEST's own"
        )
    errors, tries = int(curve.false_matches(threshold)), curve.non_mated_count
    return Rate(errors, tries, errors / tries, None)


def _percentiles(
    curves: list[tuple[Comparisons, Curve]], options: MeasureOptions
) -> list[Interval | None]:
    """Returns the bootstrap intervals of the EER and each FNMR, at the worst of all species."""
    doubt = (1 - options.confidence) / 2
    ends: list[Floats] = []
    for comparisons, curve in curves if options.bootstrap else []:
        how = options.targets, options.bootstrap, options.seed, options.deepest
        drawn = replicates(comparisons, curve, *how)
        if drawn.size:
            ends.append(np.quantile(drawn, [doubt, 1 - doubt], axis=1).T)
    if not ends:
        return [None] * (1 + len(options.targets))
    return [
        None if math.isnan(low) else Interval(low, high) for low, high in np.max(ends, 0).tolist()
    ]


def _resampled(mated: Rate) -> Basis | None:
    """Returns the basis of an interval whose threshold is uncertain too.

    None over presentations stands beside it, since that would take the threshold as known.
    """
    basis = mated.interval_basis
    return basis and replace(basis, method="threshold", over_presentations=None)


def _eer_interval(
    eer: float, drawn: Interval | None, balanced: OperatingPoint, flawless: Rate
) -> Interval | None:
    """Widens the bootstrap's interval, since no crew it draws is worse than its worst person."""
    assert balanced.fmr_interval
    assert balanced.fnmr_interval
    assert flawless.interval
    middle = Interval(*np.mean([balanced.fmr_interval, balanced.fnmr_interval], axis=0).tolist())
    return spanning(drawn, middle, Interval(eer, max(eer, flawless.interval.high)))


class Breakdown:
    """Splits one system's rates. Each method takes a flag for each row: whether it matched."""

    def __init__(self, comparisons: Comparisons, confidence: float | None) -> None:
        self.usable = usable = np.isfinite(comparisons.score)
        mated, _ = comparisons.classes()

        def of_person(rows: Flags) -> Tries:
            """Counts rows by their reference's person, who for an attack is the one attacked."""
            return Tries(rows, confidence, comparisons.reference)

        self.presented = of_person(mated)
        self.mated = of_person(mated & usable)
        rivals = attacks_as_non_mated(comparisons) if has_only_attacks(comparisons) else comparisons
        self.non_mated = non_mated_tries(rivals, confidence)
        self._pad = comparisons.pad
        self._species = {
            name: (of_person(rows), of_person(rows & usable))
            for name, rows in kinds(comparisons.species, "species").items()
        }

    def attacks(self, matched: Flags) -> list[Attack]:
        """Returns each species' rates, the worst first."""
        frr = None if self._pad or not self._species else self.presented.rate(~matched).value
        found = []
        for name, (presented, answered) in self._species.items():
            accepted = answered.rate(matched)
            riapar = None if accepted.value is None or frr is None else accepted.value + frr
            found.append(Attack(name, accepted, presented.rate(~self.usable), riapar))
        return sorted(found, key=lambda a: 1 if a.accepted.value is None else -a.accepted.value)


def kinds(labels: Labels | None, what: str) -> dict[str, Flags]:
    """Returns the rows of each name but the empty one. `what` is for the error."""
    if labels is None:
        return {}
    return {name: labels.codes == code for name, code in labels.kinds(what).items()}
