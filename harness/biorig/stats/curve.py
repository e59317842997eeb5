"""FMR and FNMR at every threshold. Each class is sorted once, and the rest is bisection."""

from bisect import bisect_left
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from biorig.errors import BadInput
from biorig.stats.arrays import Floats, Numbers
from biorig.stats.rest import Rest


class Det(NamedTuple):
    thresholds: Floats
    fmr: Floats
    fnmr: Floats


@dataclass(frozen=True, eq=False)
class Curve:
    """The error rates of similarities, whose threshold is the lowest score that matches."""

    mated: Floats  # rising, and finite
    non_mated: Floats

    @classmethod
    def of(cls, mated: ArrayLike, non_mated: ArrayLike, *, overwrite: bool = False) -> Self:
        """Makes the curve of the finite scores. `overwrite` sorts the caller's own arrays."""
        return cls(_usable("mated", mated, overwrite), _usable("non-mated", non_mated, overwrite))

    @property
    def non_mated_count(self) -> int:
        return len(self.non_mated)

    def false_matches(self, threshold: Any) -> Any:
        return len(self.non_mated) - self.non_mated.searchsorted(threshold)

    def false_non_matches(self, threshold: Any) -> Any:
        return self.mated.searchsorted(threshold)

    def rates(self, threshold: Any) -> tuple[Any, Any]:
        """Returns FMR and FNMR, at one threshold or at an array of them."""
        return (
            self.false_matches(threshold) / self.non_mated_count,
            self.false_non_matches(threshold) / len(self.mated),
        )

    def threshold_at(self, fmr: float) -> float:
        """Returns the lowest score at which the FMR does not exceed the target."""
        allowed = allowed_errors(fmr, self.non_mated_count)
        if allowed == self.non_mated_count:
            return float(min(self.mated[0], self.non_mated[0]))
        return self._above(self.after(allowed))

    def after(self, better: int) -> float:
        """Returns the non-mated score that comes after so many, from the top."""
        return float(self.non_mated[-better - 1])

    def knows(self, threshold: float) -> bool:
        """Whether the FMR at this threshold is exact."""
        return True

    def reaches(self, fmr: float | None) -> bool:
        """Whether the FNMR at this FMR is exact or, for None, the EER."""
        return True

    def eer_threshold(self) -> float:
        """Returns the highest score at which the FNMR is not yet above the FMR."""

        def crossed(threshold: float) -> bool:
            fmr, fnmr = self.rates(threshold)
            return bool(fnmr > fmr)

        return max(
            float(scores[place - 1])
            for scores in (self.mated, self.non_mated)
            if (place := bisect_left(scores, True, key=crossed))
        )

    def eer(self) -> float:
        """Returns the equal error rate, interpolated between the two nearest thresholds."""
        threshold = self.eer_threshold()
        return float(on_diagonal(self.rates(threshold), self.rates(self._above(threshold))))

    def det(self) -> Det:
        """Returns every corner of the DET curve. Between two mated scores only the FMR moves."""
        steps = self.mated[np.append(True, self.mated[1:] != self.mated[:-1])]
        corners = np.column_stack([steps, np.nextafter(steps, np.inf)]).ravel()
        thresholds = np.concatenate([[-np.inf], corners, [np.inf]])
        return Det(thresholds, *self.rates(thresholds))

    def _above(self, score: float) -> float:
        """Returns the next score of either class or, after the last one, the next number."""
        higher = [
            scores[place]
            for scores in (self.mated, self.non_mated)
            if (place := scores.searchsorted(score, "right")) < len(scores)
        ]
        return float(min(higher, default=np.nextafter(score, np.inf)))


@dataclass(frozen=True, eq=False)
class ThinnedCurve(Curve):
    """The curve of a thinned table. Below the floor, one non-mated score stands for many.

    Those between two edges stand at the lower one, and those under all the edges just under them.
    """

    rest: Rest
    below: Numbers  # how many scores are under each of those that stand for many, and the floor

    @classmethod
    def with_rest(cls, mated: Floats, kept: Floats, rest: Rest) -> Self:
        tail = np.sort(kept[kept >= rest.floor])
        if (lowest := rest.crossing.tries - len(tail) - rest.counts.sum()) < 0:
            raise BadInput("it has more non-mated scores than its counts allow; export it again")
        counts = np.append(lowest, rest.counts)
        steps = np.append(np.nextafter(rest.edges[0], -np.inf), rest.edges[:-1])[counts > 0]
        below = np.append(0, counts[counts > 0].cumsum())
        non_mated = _usable("non-mated", np.append(steps, tail), overwrite=True)
        return cls(_usable("mated", mated, overwrite=True), non_mated, rest, below)

    @property
    def non_mated_count(self) -> int:
        return len(self.non_mated) - len(self.below) + 1 + int(self.below[-1])

    def false_matches(self, threshold: Any) -> Any:
        place = self.non_mated.searchsorted(threshold)
        step = np.minimum(place, len(self.below) - 1)
        return self.non_mated_count - self.below[step] - (place - step)

    def after(self, better: int) -> float:
        if (worse := self.non_mated_count - better - 1) >= self.below[-1]:
            return super().after(better)
        return float(self.non_mated[self.below.searchsorted(worse, "right") - 1])

    def knows(self, threshold: float) -> bool:
        return threshold >= self.rest.floor or threshold in self.rest.edges

    def threshold_at(self, fmr: float) -> float:
        """Returns a threshold whose FMR is known and within the target: if low, an edge."""
        found, edges = super().threshold_at(fmr), self.rest.edges
        if found >= self.rest.floor or fmr == 1:
            return found
        last = self.after(allowed_errors(fmr, self.non_mated_count))
        return float(edges[edges.searchsorted(last, "right")])

    def det(self) -> Det:
        """Returns the points whose FMR is known."""
        corners = super().det().thresholds
        thresholds = np.append(self.rest.edges, corners[corners > self.rest.floor])
        return Det(thresholds, *self.rates(thresholds))

    def reaches(self, fmr: float | None) -> bool:
        """Whether it lies in the tail, or between two edges that no mated score divides."""
        if fmr is None:
            score = self.eer_threshold()
        else:
            score = self.after(min(allowed_errors(fmr, size := self.non_mated_count), size - 1))
        if score >= self.rest.floor:
            return True
        edges = np.append(-np.inf, self.rest.edges)
        place = edges.searchsorted(score, "right")
        ends = self.mated.searchsorted([edges[place - 1], np.nextafter(edges[place], -np.inf)])
        return bool(ends[0] == ends[1])


def _usable(name: str, given: ArrayLike, overwrite: bool) -> Floats:
    """Returns a class's finite scores, rising."""
    scores = np.array(given, dtype=float, copy=None if overwrite else True).ravel()
    scores.sort()
    scores = scores[scores.searchsorted(-np.inf, "right") : scores.searchsorted(np.inf)]
    if not len(scores):
        raise BadInput(f"there is no usable {name} score; both kinds are needed")
    return scores


def allowed_errors(rate: float, tries: int) -> int:
    """Returns how many errors a rate allows, by the decimal as written: 0.29 of 100 is 29."""
    if not 0 <= rate <= 1:
        raise BadInput(f"a target of {rate} is not from 0 to 1; 0.1% is 0.001")
    above, below = Decimal(str(rate)).as_integer_ratio()
    return above * tries // below


def on_diagonal(before: tuple[Any, Any], after: tuple[Any, Any]) -> Any:
    """Returns where FMR equals FNMR on the line between two (FMR, FNMR) points."""
    lead, lag = before[0] - before[1], after[1] - after[0]
    return before[0] + (after[0] - before[0]) * lead / (lead + lag)
