"""Chooses which non-mated scores of a large matrix are kept, and which are counted.

A sample of the matrix shows where the thresholds will lie. It decides only how much is kept: a
figure that the choice does not reach is not measured, and is never estimated.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biorig.stats.arrays import Floats, Numbers
from biorig.stats.measure import USUAL_FMRS
from biorig.stats.rest import Crossing, Rest
from biorig.stats.score_matrix import ScoreMatrix, Side

MAX_KEPT = 20_000_000  # non-mated scores, as the sample foresees them
ROUTINE = 200_000  # false matches, up to which a threshold is resampled though no bound needs it
SPARE = 2  # times what a threshold needs, since the sample and the drawn crews both scatter
SPARE_FOR_BOUND = 10  # a crew that lacks a few look-alikes has a far lower threshold
PILOT_SHARE, PILOT_PAIRS = 0.002, (4_000_000, 20_000_000)
DRAWN, DRAWN_CORNERS = 10_000, 300
# A score that is near an edge is found a second time, at the cost of about 60 in the product.
NEAR_SHARE, NEAR_PAIRS = 0.002, 1_000_000  # beyond both, only the edges near a figure are taken
AROUND_CRITERIA, AROUND_OTHERS = 1.3, 1.1  # times the FMR of that figure, up and down


class Needs(NamedTuple):
    """Where the figures of a TEST lie."""

    threshold: float  # as a similarity
    judged: Sequence[float | None] = ()  # the FMRs of criteria, with None for the EER
    bounded: Sequence[float | None] = ()  # of those, the ones with a confidence
    rank: int = 0


def plan(
    matrix: ScoreMatrix, probes: Side, crossing: Crossing, mated: Floats, needs: Needs
) -> Rest:
    """Returns the edges and the floor, with nothing counted yet. `mated` are similarities."""
    pilot, mated = _Pilot(matrix, probes, crossing.tries), np.sort(mated)
    eer, most = pilot.eer(mated), MAX_KEPT / crossing.tries
    judged, bounded = (
        [eer if fmr is None else fmr for fmr in each] for each in (needs.judged, needs.bounded)
    )
    shares = [SPARE * fmr for fmr in needs.judged if fmr is not None]
    shares += [max(SPARE * fmr, min(SPARE_FOR_BOUND * fmr, most / SPARE)) for fmr in bounded]
    floors = [pilot.score_at(share) for share in (SPARE * ROUTINE / crossing.tries, *shares)]
    floor = min(
        (each for each in (*floors, needs.threshold) if pilot.share_from(each) <= most),
        default=floors[0] + 4 * pilot.spacing(floors[0]),  # above a great many ties
    )
    deepest = pilot.score_at(SPARE * max(*USUAL_FMRS, eer, *judged))
    # Below the lowest mated score the FNMR is 0, whatever the non-mated scores are.
    lowest = min(max(deepest, mated.min(initial=floor)), needs.threshold, floor)
    mated = mated[(lowest <= mated) & (mated < floor)]
    if pilot.share_near(mated) > max(NEAR_SHARE, NEAR_PAIRS / crossing.tries):
        mated = _near_figures(pilot, mated, judged, [*USUAL_FMRS, eer])
    edges = np.unique([*mated, *np.nextafter(mated, np.inf), needs.threshold, lowest, floor])
    edges = edges[(lowest <= edges) & (edges <= floor)]
    return Rest(crossing, edges, np.zeros(len(edges) - 1, np.int64), pilot.drawn(), needs.rank)


def _near_figures(
    pilot: "_Pilot", mated: Floats, judged: list[float], others: list[float]
) -> Floats:
    """Returns the mated scores around each figure, and enough of the others to draw a curve."""
    around = dict.fromkeys(others, AROUND_OTHERS) | dict.fromkeys(judged, AROUND_CRITERIA)
    taken = np.arange(len(mated)) % (len(mated) // DRAWN_CORNERS + 1) == 0
    for fmr, factor in around.items():
        first, last = mated.searchsorted(
            [pilot.score_at(fmr * factor), pilot.score_at(fmr / factor)]
        )
        taken[max(first - 1, 0) : last + 1] = True
    return mated.compress(taken)


class _Pilot:
    """The rough scores of probes and references that are taken at random."""

    def __init__(self, matrix: ScoreMatrix, probes: Side, tries: int) -> None:
        share = math.sqrt(min(np.clip(PILOT_SHARE * tries, *PILOT_PAIRS) / tries, 1))
        random = np.random.default_rng(0)

        def some(side: Side) -> Side:
            size = len(side.people)
            rows: Numbers = random.choice(size, max(round(share * size), min(size, 64)), False)
            return side.at(np.sort(rows))

        self._space = matrix.space
        self._rough = replace(matrix, references=some(matrix.references)).rough(some(probes))
        if not len(self._rough):  # nearly all the samples are of one person
            self._rough = matrix.rough(probes)

    def score_at(self, share: float) -> float:
        """Returns the similarity that about this share reaches."""
        depth = min(max(math.ceil(share * len(self._rough)), 1), len(self._rough))
        return float(self._space.similarity(self._rough[-depth].astype(float)))

    def share_from(self, similarity: float) -> float:
        """Returns the share that may reach a similarity."""
        least = np.float32(self._space.rough(similarity) - self._space.margin)
        return 1 - int(self._rough.searchsorted(least)) / len(self._rough)

    def share_near(self, similarities: Floats) -> float:
        """Returns the share that is too near one of these, which rise, to be told from it."""
        rough, margin = self._space.rough(similarities), self._space.margin
        first, last = self._rough.searchsorted(np.array([rough - margin, rough + margin], "f4"))
        first[1:] = np.maximum(first[1:], last[:-1])
        return float((last - first).sum() / len(self._rough))

    def spacing(self, similarity: float) -> float:
        """Returns how far above this a similarity must be, to be told from it by rough scores."""
        above = self._space.rough(similarity) + self._space.margin
        return float(self._space.similarity(above)) - similarity

    def eer(self, mated: Floats) -> float:
        """Returns about the EER, from rising mated similarities."""

        def fmr_at(place: int) -> float:
            return self.share_from(float(mated[place]))

        crossed = bisect_left(range(len(mated)), True, key=lambda n: n / len(mated) > fmr_at(n))
        return fmr_at(crossed - 1) if crossed else 0

    def drawn(self) -> Floats:
        step = max(len(self._rough) // DRAWN, 1)
        return self._space.similarity(self._rough[step // 2 :: step].astype(float))
