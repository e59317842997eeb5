"""Compares two versions of a matcher on the same pairs, paired by person."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biorig.errors import Argument, BadInput
from biorig.stats.arrays import Flags, Floats, Numbers
from biorig.stats.comparisons import Comparisons
from biorig.stats.curve import allowed_errors
from biorig.stats.difference import Difference, Discord, Shares, Tally, tested
from biorig.stats.measure import MeasureOptions, curve_of, measure_each, supports
from biorig.stats.pairing import in_common, paired
from biorig.stats.results import Figures
from biorig.stats.tries import non_mated_tries
from biorig.stats.version_results import ComparedPoint, Comparison
from biorig.stats.version_words import conclusion

WINDOW = 2  # the DET curve's slope is taken from so many times fewer false matches to as many more
FEWEST = 8  # false matches, from which to see how far two thresholds move apart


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
    people, places = in_common(a.reference.names, b.reference.names)
    both = _Both(
        *(
            _Version(name, scores, place, np.bincount(unserved, minlength=len(people)))
            for name, scores, place, names in zip(systems, (a, b), places, lacking, strict=True)
            for unserved in [in_common(people, names)[1][1]]
        ),
        options.confidence,
    )
    found = Comparison(
        a=both.a.name,
        b=both.b.name,
        paired_by=by,
        people=len(people),
        confidence=options.confidence,
        simulated=any(each.origin is not None and each.origin.simulated for each in (a, b)),
        operating_points=[
            *(both.at_fmr(float(target)) for target in options.targets),
            *(both.at_thresholds(*pair) for pair in given),
        ],
        eer=both.eer(),
        mated_failures=both.of_people(*(each.failed() for each in both)),
        non_mated_failures=(both.a.non_mated_failures, both.b.non_mated_failures),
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


class _Version:
    """One version's scores, tallied by the people of both. Thresholds here are similarities."""

    def __init__(self, name: str, scores: Comparisons, place: Numbers, lacking: Numbers) -> None:
        self.name, self.scores, self._place, self._lacking = name, scores, place, lacking
        try:
            self.curve = curve_of(replace(scores, distance=bool(scores.distance)))
        except BadInput as error:
            raise BadInput(f"{name}: ", *error.parts) from error
        mated, non_mated = scores.classes()
        self._similarity, usable = scores.similarity(), np.isfinite(scores.score)
        self._non_mated = non_mated & usable
        self.non_mated_failures = int(np.count_nonzero(non_mated & ~usable))
        self._mated = np.flatnonzero(mated & usable)
        self._failed = self._tally(mated & ~usable) + lacking
        self._answered = self._tally(self._mated)

    def _people(self, rows: Flags | Numbers) -> list[Numbers]:
        """Returns the two people of each of these rows, or the one if no more is known."""
        sides = self.scores.reference, self.scores.probe
        return [self._place[side.codes[rows]] for side in sides if side is not None]

    def _tally(self, rows: Flags | Numbers) -> Numbers:
        return np.bincount(self._people(rows)[0], minlength=len(self._lacking))

    def failed(self) -> Tally:
        """Returns the mated rows without a score, and those that only the other version has."""
        return Tally(self._failed, self._failed + self._answered)

    def missed(self, threshold: float) -> Tally:
        erring = self._mated[self._similarity[self._mated] < threshold]
        return Tally(self._tally(erring), self._answered)

    def rejected(self, threshold: float) -> Tally:
        return Tally(self.missed(threshold).errors + self._failed, self.failed().tries)

    def matched(self, threshold: float) -> Tally:
        people = self._people(self._non_mated & (self._similarity >= threshold))
        errors = np.bincount(np.concatenate(people), minlength=len(self._lacking))
        pairs = np.minimum(*people) << 32 | np.maximum(*people) if len(people) == 2 else None
        return Tally(errors, self._met, pairs)

    @cached_property
    def _met(self) -> Numbers:
        """The non-mated scores that each person is in."""
        if rest := self.scores.rest:
            met = np.zeros_like(self._lacking)
            met[self._place] = rest.crossing.of_people()
            return met
        people = np.concatenate(self._people(self._non_mated))
        return np.bincount(people, minlength=len(self._lacking))

    @cached_property
    def pairs(self) -> int | None:
        """How many pairs of people met, if the rows name both."""
        tries = non_mated_tries(self.scores, None)
        return tries.errors(np.zeros_like(self._non_mated)).size if self.scores.probe else None

    @cached_property
    def kept(self) -> float:
        """The FMR down to which it is known whose the false matches are."""
        kept = np.count_nonzero(self._non_mated & (self._similarity >= self.scores.floor))
        return int(kept) / self.curve.non_mated_count

    def smooth_fnmr(self, false_matches: int) -> float:
        """Returns the FNMR at so many false matches, as if ties had been broken by lot."""
        curve = self.curve
        score = curve.after(min(false_matches, curve.non_mated_count - 1))
        ends = np.array([math.nextafter(score, math.inf), score])
        if score < self.scores.floor:  # it stands for many, which are not tied
            return float(curve.rates(ends[0])[1])
        return float(np.interp(false_matches, curve.false_matches(ends), curve.rates(ends)[1]))

    def slope(self, fmr: float) -> float:
        """Returns how far the FNMR falls for each step up of the FMR, about this FMR."""
        count = self.curve.non_mated_count
        place = allowed_errors(fmr, count) + 1
        low, high = max(1, place // WINDOW), max(place, FEWEST) * WINDOW
        fall = self.smooth_fnmr(low - 1) - self.smooth_fnmr(high - 1)
        return fall / math.log(high / low) * count / place

    def threshold_error(self, fmr: float, seen_at: float) -> tuple[Tally, float]:
        """Returns false matches that show how uncertain an FMR is, and what each adds to it.

        They are those at another FMR where this one has too few, or lacks the rows. More of them
        vary less, as the root of their number; fewer are taken as they are, which is cautious.
        """
        count = self.curve.non_mated_count
        place = allowed_errors(fmr, count) + 1
        tally = self.matched(self.curve.after(min(max(round(seen_at * count), 1), count) - 1))
        return tally, place / math.sqrt(tally.count * min(place, tally.count)) / count


@dataclass(frozen=True)
class _Both:
    a: _Version
    b: _Version
    confidence: float

    def __post_init__(self) -> None:
        for each in self:
            if (eer := each.curve.eer()) > 0.5 + 1e-12 and each.curve.reaches(None):
                raise BadInput(
                    f"{each.name}: the EER would be {eer:.1%}. If one version gives distances, "
                    "name its column distance; if both do, give ",
                    Argument("distance"),
                )

    def __iter__(self) -> Iterator[_Version]:
        return iter((self.a, self.b))

    def of_people(self, a: Tally, b: Tally, pairs: int | None = None) -> Difference:
        """Returns the difference of a rate that no uncertain threshold decides."""
        variance = Shares.of_rates(a, b).variance
        return tested(a.rate, b.rate, variance, Discord.of(a, b, pairs), self.confidence)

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
        if not all(each.curve.reaches(fmr) for each in self):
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
            variance += (answered[1] * steps[1] - answered[0] * steps[0]) ** 2
            discord = Discord.of(first, second)
            return tested(first.rate, second.rate, variance, discord, self.confidence)

        return ComparedPoint.of(
            difference(*missed),
            target_fmr=fmr,
            thresholds=thresholds,
            supported=all(supports(each.curve.non_mated_count, fmr) for each in self),
            frr=difference(a.rejected(least[0]), b.rejected(least[1])),
            from_tail=fmr > min(a.kept, b.kept),
        )

    def eer(self) -> Difference | None:
        if not all(each.curve.reaches(None) for each in self):
            return None
        eers = self.a.curve.eer(), self.b.curve.eer()
        slopes = np.array([each.slope(eer) for each, eer in zip(self, eers, strict=True)])
        a, b = (each.missed(each.curve.eer_threshold()) for each in self)
        # The curve moves as at a fixed FMR, and meets the diagonal at this share of the way.
        share = 1 / (1 + slopes)
        shares = Shares.of_rates(a, b, (share[0], share[1]))
        shares += self._of_thresholds(eers, slopes * share)
        return tested(*eers, shares.variance, Discord.of(a, b), self.confidence)

    def _of_thresholds(self, fmrs: tuple[float, float], slopes: Floats) -> Shares:
        """Returns what people add to the FNMRs by moving the thresholds that give these FMRs."""
        kept = min(each.kept for each in self)
        (a, of_a), (b, of_b) = (
            each.threshold_error(fmr, min(max(fmr, FEWEST / each.curve.non_mated_count), kept))
            for each, fmr in zip(self, fmrs, strict=True)
        )
        return Shares.of(a, b, (slopes[0] * of_a, slopes[1] * of_b), (a.rate, b.rate))
