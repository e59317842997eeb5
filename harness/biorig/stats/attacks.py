"""Sets mated scores against attacks: those of all species together, and those of each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from biorig.stats.arrays import Flags, Floats
from biorig.stats.comparisons import Comparisons
from biorig.stats.curve import Curve
from biorig.stats.results import AttackEers, Figures, OperatingPoint
from biorig.stats.tries import Rate

MAX_THRESHOLDS = 3_000  # of a plot


@dataclass(frozen=True)
class ErrorCurves:
    """BPCER and each species' APCER, from the most lenient threshold to the strictest."""

    thresholds: Floats
    bpcer: Floats
    apcer: dict[str, Floats]
    bona_fide: int  # scores
    most_attacks: int  # of one species

    @property
    def worst(self) -> Floats:
        """The highest APCER at each threshold, of whichever species."""
        return reduce(np.maximum, self.apcer.values())


def error_curves(bona_fide: Floats, species: Mapping[str, Floats], sign: int) -> ErrorCurves:
    """Returns the curves of finite scores, which `sign` makes higher for bona fide.

    Of very many scores it takes a part as thresholds, most densely where errors are few.
    """
    genuine = np.sort(sign * bona_fide)
    curves = {name: Curve(genuine, np.sort(sign * each)) for name, each in species.items()}
    attacks = np.sort(np.concatenate([each.non_mated for each in curves.values()]))
    steps = np.union1d(genuine, attacks)
    if len(steps) > MAX_THRESHOLDS:
        ranks = (np.geomspace(1, len(each), MAX_THRESHOLDS // 2) for each in (genuine, attacks))
        lowest, highest = (each.round().astype(int) for each in ranks)
        steps = np.union1d(genuine[lowest - 1], attacks[-highest])
    steps = np.append(steps, np.nextafter(steps[-1], np.inf))
    return ErrorCurves(
        sign * steps,
        genuine.searchsorted(steps) / len(genuine),
        {name: curve.rates(steps)[0] for name, curve in curves.items()},
        len(genuine),
        max(map(len, species.values())),
    )


def attack_rows(comparisons: Comparisons) -> Flags:
    mated, non_mated = comparisons.classes()
    return non_mated if comparisons.pad else ~(mated | non_mated)


def has_only_attacks(comparisons: Comparisons) -> bool:
    """Tells whether a matcher's scores have attacks, and no non-mated row to set a threshold by."""
    if comparisons.pad or comparisons.species is None or comparisons.rest:
        return False
    return not comparisons.classes()[1].any() and bool(attack_rows(comparisons).any())


def attacks_as_non_mated(comparisons: Comparisons) -> Comparisons:
    """Returns the rows of a table of only attacks, with these in the place of non-mated ones."""
    return replace(comparisons, mated=comparisons.classes()[0], species=None, probe=None)


def attack_eers(comparisons: Comparisons) -> AttackEers | None:
    """Returns the EERs between the mated or bona fide scores and the attacks, if there are any."""
    if comparisons.species is None and not comparisons.pad:
        return None
    similarity, species = comparisons.similarity(), comparisons.species
    attacks = attack_rows(comparisons) & np.isfinite(similarity)
    if not attacks.any():
        return None
    mated = np.sort(similarity[comparisons.classes()[0]])
    kinds = species.kinds("species") if species else {}
    return AttackEers(
        int(np.count_nonzero(attacks)),
        Curve.of(mated, similarity[attacks]).eer(),
        {
            name: Curve.of(mated, similarity[rows]).eer()
            for name, code in kinds.items()
            if species and (rows := attacks & (species.codes == code)).any()
        },
    )


def without_fmr(figures: Figures) -> Figures:
    """Returns figures that were measured against attacks, with their FMR named as the IAPAR."""

    def renamed(point: OperatingPoint) -> OperatingPoint:
        counts = point.false_matches, figures.non_mated, point.fmr
        return replace(
            point,
            pooled_iapar=Rate(*counts, point.fmr_interval, point.fmr_interval_basis),
            fmr=None,
            false_matches=0,
            fmr_interval=None,
            fmr_interval_basis=None,
        )

    return replace(figures, non_mated=0, operating_points=[*map(renamed, figures.operating_points)])
