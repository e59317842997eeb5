"""Finds the verdicts of many replicas from those of a few.

The replicas are lined up from the mildest to the gravest, and some are judged. More are judged
wherever neighbours differ, and each of the rest is taken to be like the nearest that was. Both ends
of each stage are always judged. A line that is rough within a stage widens the error, but a rare
verdict that it does not set apart can be missed altogether, and the error does not show that.
"""

import math
from collections.abc import Callable
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from biorig.stats.arrays import Flags, Floats, Numbers

AT_FIRST = 17
MARGIN = 3  # gaps on each side of those whose ends differ, at least: they may hide another turn
GOOD_ENOUGH = 0.0015  # as the standard error that judging only some of them adds

Gap = tuple[int, int]  # two neighbours among those that were judged, by their places in the line


class Judged(NamedTuple):
    """What the judge made of one replica of a TEST."""

    is_good_for_toe: bool
    allows_pass: bool  # of the product, which some TESTs cannot fail


class Line(NamedTuple):
    """How grave each replica looks: by its stage, and within that by its pressure."""

    stage: Numbers
    pressure: Floats


class Verdicts(NamedTuple):
    """Those of each replica."""

    is_good_for_toe: Flags
    allows_pass: Flags
    error: float


def verdicts(line: Line, judge: Callable[[int], Judged], most: int) -> Verdicts:
    """Judges up to about `most` of the replicas, by their numbers."""
    order = np.lexsort((line.pressure, line.stage))
    stage = line.stage[order]
    ends = np.flatnonzero(np.diff(stage))
    spaced = np.linspace(0, len(order) - 1, AT_FIRST).astype(int)
    due, found = np.unique(np.r_[spaced, ends, ends + 1]).tolist(), dict[int, Judged]()
    while due:
        found |= {place: judge(int(order[place])) for place in due}
        gaps = (gap for gap in pairwise(sorted(found)) if stage[gap[0]] == stage[gap[1]])
        stages = groupby(gaps, lambda gap: stage[gap[0]])
        unsure = [gap for _, own in stages for gap in _unsure(list(own), found)]
        hidden = {(one + other) // 2: other - one - 1 for one, other in unsure}  # by the middle
        # That of a systematic sample, from its successive differences.
        variance = sum((b - a - 1) ** 2 for a, b in unsure if found[a] != found[b]) / 2
        error = math.sqrt(variance) / len(order)
        widest = max(hidden.values(), default=0)
        due = sorted((at for at in hidden if 2 * hidden[at] > widest), key=lambda at: -hidden[at])
        del due[max(most - len(found), 0) if error > GOOD_ENOUGH else 0 :]
    places = np.array(sorted(found))
    nearest = ((places[:-1] + places[1:]) / 2).searchsorted(order.argsort())
    is_good, allows_pass = np.array([found[place] for place in places])[nearest].T
    return Verdicts(is_good, allows_pass, error)


def _unsure(gaps: list[Gap], found: dict[int, Judged]) -> list[Gap]:
    """Returns a stage's gaps from the first whose ends differ to the last, and some around."""
    if not (differ := [at for at, (one, other) in enumerate(gaps) if found[one] != found[other]]):
        return []
    margin = MARGIN + (differ[-1] - differ[0]) // 4
    return gaps[max(differ[0] - margin, 0) : differ[-1] + margin + 1]
