"""One version's errors for each person, and how far its FNMR moves with its threshold."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from biorig.errors import BadInput
from biorig.stats.arrays import Flags, Numbers
from biorig.stats.comparisons import Comparisons
from biorig.stats.curve import allowed_errors
from biorig.stats.difference import Tally
from biorig.stats.measure import curve_of
from biorig.stats.tries import non_mated_tries

WINDOW = 2  # the DET curve's slope is taken from so many times fewer false matches to as many more
FEWEST = 8  # false matches, from which to see how far two thresholds move apart
TIED = 20  # scores of each class at one value, which are enough to show the slope there


class Version:
    """One version's scores, tallied by the people of both. Thresholds here are similarities."""

    def __init__(
        self, name: str, scores: Comparisons, people: Mapping[str, int], lacking: Sequence[str]
    ) -> None:
        """`people` numbers those of both, and `lacking` names one for each mated row it lacks."""
        assert scores.reference is not None
        self.name, self.scores, self._size = name, scores, len(people)
        self._place = np.array([people[person] for person in scores.reference.names], np.int64)
        try:
            self.curve = curve_of(replace(scores, distance=bool(scores.distance)))
        except BadInput as error:
            raise BadInput(f"{name}: ", *error.parts) from error
        mated, non_mated = scores.classes()
        self._similarity, usable = scores.similarity(), np.isfinite(scores.score)
        self._non_mated = non_mated & usable
        self.non_mated_failures = int(np.count_nonzero(non_mated & ~usable))
        self._mated = np.flatnonzero(mated & usable)
        self._failed = self._tally(mated & ~usable)
        np.add.at(self._failed, np.array([people[person] for person in lacking], np.int64), 1)
        self._answered = self._tally(self._mated)

    def _people(self, rows: Flags | Numbers) -> list[Numbers]:
        """Returns the two people of each of these rows, or the one if no more is known."""
        sides = self.scores.reference, self.scores.probe
        return [self._place[side.codes[rows]] for side in sides if side is not None]

    def _tally(self, rows: Flags | Numbers) -> Numbers:
        return np.bincount(self._people(rows)[0], minlength=self._size)

    def failed(self) -> Tally:
        """Returns the mated rows without a score, and those that only the other version has."""
        return Tally(self._failed, self._failed + self._answered)

    def missed(self, threshold: float) -> Tally:
        erring = self._mated[self._similarity[self._mated] < threshold]
        return Tally(self._tally(erring), self._answered)

    def missed_at_eer(self) -> Tally:
        """Returns the errors at the EER. Those of a score that is tied there count in part."""
        threshold = self.curve.eer_threshold()
        fewer, more = self.missed(threshold), self.missed(math.nextafter(threshold, math.inf))
        part = np.interp(self.curve.eer(), (fewer.rate, more.rate), (0, 1))
        return replace(fewer, errors=fewer.errors + part * (more.errors - fewer.errors))

    def rejected(self, threshold: float) -> Tally:
        return Tally(self.missed(threshold).errors + self._failed, self.failed().tries)

    def matched(self, threshold: float) -> Tally:
        people = self._people(self._non_mated & (self._similarity >= threshold))
        errors = np.bincount(np.concatenate(people), minlength=self._size)
        pairs = np.minimum(*people) << 32 | np.maximum(*people) if len(people) == 2 else None
        return Tally(errors, self._met, pairs)

    @cached_property
    def _met(self) -> Numbers:
        """The non-mated scores that each person is in."""
        if rest := self.scores.rest:
            met = np.zeros(self._size, np.int64)
            met[self._place] = rest.crossing.of_people()
            return met
        people = np.concatenate(self._people(self._non_mated))
        return np.bincount(people, minlength=self._size)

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
        tie = self.curve.after(min(place, count) - 1)
        ends = np.array([tie, math.nextafter(tie, math.inf)])
        tied = np.ptp(self.curve.false_non_matches(ends)), np.ptp(self.curve.false_matches(ends))
        if min(tied) >= TIED and tie >= self.scores.floor:  # the curve is straight across them
            return float(tied[0] / len(self.curve.mated) / (tied[1] / count))
        low, high = max(1, place // WINDOW), max(place, FEWEST) * WINDOW
        fall = self.smooth_fnmr(low - 1) - self.smooth_fnmr(high - 1)
        return fall / math.log(high / low) * count / place

    def threshold_error(self, fmr: float, deepest: float) -> tuple[Tally, float]:
        """Returns false matches that show how uncertain an FMR is, and what each adds to it.

        They are those at another FMR where this one has too few, or is beyond the `deepest` that
        has rows. More of them vary less, as the root of their number. Fewer are taken as they
        are, which is cautious.
        """
        count = self.curve.non_mated_count
        place = allowed_errors(fmr, count) + 1
        seen = min(max(place, FEWEST), max(round(deepest * count), 1))
        tally = self.matched(self.curve.after(seen - 1))
        return tally, place / math.sqrt(tally.count * min(place, tally.count)) / count
