"""Chooses which non-mated scores of a large matrix are kept, and which are counted.

A sample of the matrix shows where the thresholds will lie. It decides only how much is kept: a
figure that the choice does not reach is not measured, and is never estimated.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from biorig.stats.arrays import Floats
from biorig.stats.measure import USUAL_FMRS
from biorig.stats.rest import Crossing, Rest
from biorig.stats.score_matrix import ScoreMatrix, Side, Space

MAX_KEPT = 20_000_000  # non-mated scores, as the sample foresees them
ROUTINE = 200_000  # false matches, up to which a threshold is resampled though no bound needs it
SPARE = 2  # times what a threshold needs, since the sample and the drawn crews both scatter
SPARE_FOR_BOUND, LEAST_SPARE = 3, 1.05
LACKED = 10  # people who may have all the highest scores, and whom a drawn crew may yet lack
PILOT_SHARE, PILOT_PAIRS = 0.002, (1_000_000, 20_000_000)
DRAWN, DRAWN_CORNERS = 10_000, 300
# A score that is near an edge is found a second time, at the cost of about 60 in the product.
NEAR_SHARE, NEAR_PAIRS = 0.002, 1_000_000  # beyond both, only the edges near a figure are taken
AROUND_CRITERIA, AROUND_OTHERS = 15, 5  # times the sample's scatter at that figure, up and down
BEYOND = 1.3  # times the highest FMR of any figure, down to which scores are counted


class Needs(NamedTuple):
    """Where the figures of a TEST lie."""

    threshold: float  # as a similarity
    judged: Sequence[float | None] = ()  # the FMRs of criteria, with None for the EER
    bounded: Sequence[float | None] = ()  # of those, the ones with a confidence
    rank: int = 0
    keep: int = 0  # non-mated scores that there is room for, if more than MAX_KEPT


def plan(
    matrix: ScoreMatrix, probes: Side, crossing: Crossing, mated: Floats, needs: Needs
) -> Rest:
    """Returns the edges and the floor, with nothing counted yet. `mated` are similarities."""
    rough, mated = _Pilot.roughly(matrix, probes, crossing.tries), np.sort(mated)
    routine = min(SPARE * ROUTINE / crossing.tries, 1)
    is_blurred = rough.share_near(np.array([rough.score_at(routine)])) > routine / SPARE
    pilot = _Pilot.exactly(matrix, probes, crossing.tries) if is_blurred else rough
    eer = pilot.eer(mated)
    judged = [eer if fmr is None else fmr for fmr in needs.judged]
    floor = min(_floors(pilot, crossing, mated, needs, routine))
    deepest = pilot.score_at(BEYOND * max(*USUAL_FMRS, eer, *judged), -1)
    # Below the lowest mated score the FNMR is 0, whatever the non-mated scores are.
    lowest = min(max(deepest, mated.min(initial=floor)), needs.threshold, floor)
    mated = mated[(lowest <= mated) & (mated < floor)]
    if rough.share_near(mated) > max(NEAR_SHARE, NEAR_PAIRS / crossing.tries):
        mated = _near_figures(pilot, mated, judged, [*USUAL_FMRS, eer])
    edges = np.unique([*mated, *np.nextafter(mated, np.inf), needs.threshold, lowest, floor])
    edges = edges[(lowest <= edges) & (edges <= floor)]
    return Rest(crossing, edges, np.zeros(len(edges) - 1, np.int64), pilot.drawn(), needs.rank)


def _floors(
    pilot: "_Pilot", crossing: Crossing, mated: Floats, needs: Needs, routine: float
) -> Iterator[float]:
    """Yields the floor for each need that there is room for."""
    most = max(MAX_KEPT, needs.keep) / crossing.tries
    lacked = np.sort(crossing.of_people())[-LACKED:].sum() / crossing.tries
    yield pilot.floor_for(routine, most)
    if pilot.share_from(needs.threshold) <= most:
        yield needs.threshold
    for fmr in needs.judged:
        if fmr is not None and LEAST_SPARE * fmr < most:
            yield pilot.floor_for(SPARE * fmr, most)
    # Below the lowest mated score, every drawn crew has an FNMR of 0.
    flawless = float(np.nextafter(mated.min(initial=np.inf), -np.inf))
    for fmr in (pilot.eer(mated) if each is None else each for each in needs.bounded):
        floor = max(pilot.floor_for(SPARE_FOR_BOUND * fmr + lacked, most), flawless)
        if LEAST_SPARE * fmr < most or floor == flawless:
            yield floor


def _near_figures(
    pilot: "_Pilot", mated: Floats, judged: list[float], others: list[float]
) -> Floats:
    """Returns the mated scores around each figure, and enough of the others to draw a curve."""
    around = dict.fromkeys(others, AROUND_OTHERS) | dict.fromkeys(judged, AROUND_CRITERIA)
    taken = np.arange(len(mated)) % (len(mated) // DRAWN_CORNERS + 1) == 0
    for fmr, scatters in around.items():
        factor = 1 + scatters * pilot.scatter_at(fmr)
        ends = pilot.score_at(fmr * factor, -1), pilot.score_at(fmr / factor, 1)
        first, last = mated.searchsorted(ends)
        taken[max(first - 1, 0) : last + 1] = True
    return mated.compress(taken)


def _sample(matrix: ScoreMatrix, probes: Side, tries: int) -> Iterator[tuple[ScoreMatrix, Side]]:
    """Deals both sides into lots at random, and yields each lot of references with one of probes.

    So every sample has the same part in it, even the one that matches everybody.
    """
    sides, random = (matrix.references, probes), np.random.default_rng(0)
    pairs = np.clip(PILOT_SHARE * tries, *PILOT_PAIRS)
    lots = min(math.ceil(tries / pairs), *(len(side.people) for side in sides))
    dealt = [random.permutation(len(side.people)) for side in sides]
    for lot in range(lots):
        columns, rows = (np.sort(order[lot::lots]) for order in dealt)
        yield replace(matrix, references=matrix.references.at(columns)), probes.at(rows)


@dataclass(frozen=True, eq=False)
class _Pilot:
    """A sample of the matrix."""

    _space: Space
    _rough: NDArray[Any]  # rising

    @classmethod
    def roughly(cls, matrix: ScoreMatrix, probes: Side, tries: int) -> Self:
        parts = [part.rough(own) for part, own in _sample(matrix, probes, tries)]
        return cls(matrix.space, np.sort(np.concatenate(parts)))

    @classmethod
    def exactly(cls, matrix: ScoreMatrix, probes: Side, tries: int) -> Self:
        """Takes the scores themselves, for where single precision cannot tell them apart."""
        parts = [part.whole(own).similarity for part, own in _sample(matrix, probes, tries)]
        as_they_are = Space("cosine", 0, np.zeros(0))
        return cls(as_they_are, np.sort(np.concatenate(parts)))

    def score_at(self, share: float, margins: int = 0) -> float:
        """Returns the similarity that about this share reaches, moved by so many margins."""
        depth = min(max(math.ceil(share * len(self._rough)), 1), len(self._rough))
        moved = float(self._rough[-depth]) + margins * self._space.margin
        return float(self._space.similarity(moved))

    def scatter_at(self, share: float) -> float:
        """Returns by what part of itself this share may be off: as a count, and a little more."""
        return 1 / math.sqrt(max(share * len(self._rough), 1)) + 0.002

    def floor_for(self, share: float, most: float) -> float:
        """Returns a floor for this share. It takes in the ties, unless they are beyond `most`."""
        share = min(share, 0.99 * most)
        if self.share_from(below := self.score_at(share, -1)) <= most:
            return below
        return float(np.nextafter(self.score_at(share, 2), np.inf))

    def share_from(self, similarity: float) -> float:
        """Returns the share that may reach a similarity."""
        below = self._below(self._space.rough(similarity) - self._space.margin)
        return 1 - int(below) / len(self._rough)

    def share_near(self, similarities: Floats) -> float:
        """Returns the share that is too near one of these, which rise, to be told from it."""
        rough, margin = self._space.rough(similarities), self._space.margin
        first, last = self._below(rough - margin), self._below(rough + margin)
        first[1:] = np.maximum(first[1:], last[:-1])
        return float((last - first).sum() / len(self._rough))

    def eer(self, mated: Floats) -> float:
        """Returns about the EER, from rising mated similarities."""

        def fmr_at(place: int) -> float:
            return self.share_from(float(mated[place]))

        crossed = bisect_left(range(len(mated)), True, key=lambda n: n / len(mated) > fmr_at(n))
        return fmr_at(crossed - 1) if crossed else 0

    def drawn(self) -> Floats:
        step = max(len(self._rough) // DRAWN, 1)
        return np.asarray(self._space.similarity(self._rough[step // 2 :: step].astype(float)))

    def _below(self, rough: Any) -> Any:
        with np.errstate(over="ignore"):  # a threshold may be beyond single precision
            return self._rough.searchsorted(np.asarray(rough, self._rough.dtype))
