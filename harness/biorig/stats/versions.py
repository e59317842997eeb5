"""Compares two versions of a matcher on the same pairs, paired by person."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from biorig.errors import Argument, BadInput
from biorig.stats.arrays import Floats
from biorig.stats.comparisons import Comparisons
from biorig.stats.curve import allowed_errors
from biorig.stats.difference import Difference, Discord, Shares, Tally, difference_of
from biorig.stats.measure import MeasureOptions, measure_each, supports
from biorig.stats.pairing import paired
from biorig.stats.results import Figures
from biorig.stats.version_results import ComparedPoint, Comparison
from biorig.stats.version_tallies import Version
from biorig.stats.version_words import conclusion


@dataclass(frozen=True)
class Compared:
    """All that `compare` finds."""

    systems: dict[str, Figures]  # each version by itself
    comparison: Comparison


def compare(
    systems: Mapping[str, Comparisons],
    options: MeasureOptions | None = None,
    thresholds_b: Sequence[float] = (),
) -> Compared:
    """Returns the figures of two versions, A and then B, and how B's differ from A's.

    `thresholds_b` are B's own, one for each of the options' thresholds.
    """
    options = options or MeasureOptions()
    comparison = differences(systems, options, thresholds_b)
    own = options, replace(options, thresholds=thresholds_b or options.thresholds)
    figures: dict[str, Figures] = {}
    for (name, scores), asked in zip(systems.items(), own, strict=True):
        figures |= measure_each({name: scores}, asked)
    return Compared(figures, comparison)


def differences(
    systems: Mapping[str, Comparisons], options: MeasureOptions, thresholds_b: Sequence[float] = ()
) -> Comparison:
    """Returns how B differs from A. Nothing is drawn, so it needs no replicates or seed."""
    a, b, by, lacking = paired(systems)
    given = _given(a, b, options.thresholds, thresholds_b)
    assert a.reference is not None
    assert b.reference is not None
    everyone = sorted({*a.reference.names, *b.reference.names})
    people = {person: number for number, person in enumerate(everyone)}
    first, second = map(Version, systems, (a, b), (people, people), lacking)
    both = _Both(first, second, options.confidence)
    found = Comparison(
        a=first.name,
        b=second.name,
        paired_by=by,
        people=len(people),
        confidence=options.confidence,
        simulated=any(each.origin is not None and each.origin.simulated for each in (a, b)),
        operating_points=[
            *(both.at_fmr(float(target)) for target in options.targets),
            *(both.at_thresholds(*pair) for pair in given),
        ],
        eer=both.eer(),
        mated_failures=both.of_people(first.failed(), second.failed()),
        non_mated_failures=(first.non_mated_failures, second.non_mated_failures),
        lacking=(len(lacking[0]), len(lacking[1])),
    )
    return replace(found, conclusion=conclusion(found))


def _given(
    a: Comparisons, b: Comparisons, of_a: Sequence[float], of_b: Sequence[float]
) -> list[tuple[float, float]]:
    """Returns each threshold of A with that of B."""
    if len(of_b) not in (0, len(of_a)) or not all(map(math.isfinite, of_b)):
        raise BadInput("give a finite one for each ", Argument("threshold"), field="threshold_b")
    if len(of_a) and not len(of_b) and a.sign != b.sign:
        raise BadInput(
            "one version gives distances and one does not, so they cannot share a threshold; "
            "give B's as ",
            Argument("threshold_b"),
        )
    return list(zip(map(float, of_a), map(float, of_b if len(of_b) else of_a), strict=True))


@dataclass(frozen=True)
class _Both:
    a: Version
    b: Version
    confidence: float

    def __post_init__(self) -> None:
        for each in self:
            if (eer := each.curve.eer()) > 0.5 + 1e-12 and each.curve.reaches(None):
                raise BadInput(
                    f"{each.name}: the EER would be {eer:.1%}. If one version gives distances, "
                    "name its column distance; if both do, give ",
                    Argument("distance"),
                )

    def __iter__(self) -> Iterator[Version]:
        return iter((self.a, self.b))

    def of_people(self, a: Tally, b: Tally, pairs: int | None = None) -> Difference:
        """Returns the difference of a rate that no uncertain threshold decides."""
        variance = Shares.of_rates(a, b).variance
        return difference_of(a.rate, b.rate, variance, Discord.of(a, b, pairs), self.confidence)

    def at_thresholds(self, of_a: float, of_b: float) -> ComparedPoint:
        a, b = self
        least = a.scores.sign * of_a, b.scores.sign * of_b
        fmr = None
        if least[0] >= a.scores.floor and least[1] >= b.scores.floor:
            pairs = a.pairs and b.pairs and min(a.pairs, b.pairs)
            fmr = self.of_people(a.matched(least[0]), b.matched(least[1]), pairs)
        return ComparedPoint.of(
            self.of_people(a.missed(least[0]), b.missed(least[1])),
            thresholds=(of_a, of_b),
            frr=self.of_people(a.rejected(least[0]), b.rejected(least[1])),
            fmr=fmr,
        )

    def at_fmr(self, fmr: float) -> ComparedPoint:
        a, b = self
        least = a.curve.threshold_at(fmr), b.curve.threshold_at(fmr)
        thresholds = a.scores.sign * least[0], b.scores.sign * least[1]
        if not all(each.kept and each.curve.reaches(fmr) for each in self):
            return ComparedPoint(fmr, thresholds, supported=False)
        missed = a.missed(least[0]), b.missed(least[1])
        allowed = (allowed_errors(fmr, each.curve.non_mated_count) for each in self)
        # Among tied scores, chance can put one threshold a whole step from the other.
        steps = [t.rate - v.smooth_fnmr(n) for v, t, n in zip(self, missed, allowed, strict=True)]
        slopes = a.slope(fmr), b.slope(fmr)

        def difference(first: Tally, second: Tally) -> Difference:
            answered = missed[0].total / first.total, missed[1].total / second.total
            moved = self._of_thresholds((fmr, fmr), np.multiply(slopes, answered))
            variance = (Shares.of_rates(first, second) + moved).variance
            of_ties = answered[1] * steps[1] - answered[0] * steps[0]
            discord = Discord.of(first, second)
            return difference_of(
                first.rate, second.rate, variance, discord, self.confidence, of_ties
            )

        return ComparedPoint.of(
            difference(*missed),
            target_fmr=fmr,
            thresholds=thresholds,
            supported=all(supports(each.curve.non_mated_count, fmr) for each in self),
            frr=difference(a.rejected(least[0]), b.rejected(least[1])),
            from_tail=fmr > min(a.kept, b.kept),
        )

    def eer(self) -> Difference | None:
        if not all(each.kept and each.curve.reaches(None) for each in self):
            return None
        eers = self.a.curve.eer(), self.b.curve.eer()
        slopes = np.array([each.slope(eer) for each, eer in zip(self, eers, strict=True)])
        a, b = (each.missed(each.curve.eer_threshold()) for each in self)
        # The curve moves as at a fixed FMR, and meets the diagonal at this share of the way.
        share = 1 / (1 + slopes)
        missed = self.a.missed_at_eer(), self.b.missed_at_eer()
        shares = Shares.of_rates(*missed, (share[0], share[1]))
        shares += self._of_thresholds(eers, slopes * share)
        return difference_of(*eers, shares.variance, Discord.of(a, b), self.confidence)

    def _of_thresholds(self, fmrs: tuple[float, float], slopes: Floats) -> Shares:
        """Returns what people add to the FNMRs by moving the thresholds that give these FMRs."""
        kept = min(each.kept for each in self)
        (a, of_a), (b, of_b) = (
            each.threshold_error(fmr, kept) for each, fmr in zip(self, fmrs, strict=True)
        )
        return Shares.of(a, b, (slopes[0] * of_a, slopes[1] * of_b), (a.rate, b.rate))
