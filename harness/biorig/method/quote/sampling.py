"""Finds the verdicts of many replicas from those of a few.

The replicas are lined up from the mildest to the gravest, and some are judged. More are judged
wherever neighbours differ, and each of the rest is taken to be like the nearest that was. The line
decides no verdict: a poor one costs only accuracy, which the error shows.
"""

import math
from collections.abc import Callable
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from biorig.stats.arrays import Flags, Floats, Numbers

AT_FIRST = 17
MARGIN = 2  # gaps on each side of one whose ends differ, which may hide another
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
    due, found = set(np.r_[spaced, ends, ends + 1].tolist()), dict[int, Judged]()
    while due:
        found |= {place: judge(int(order[place])) for place in sorted(due)}
        gaps = [
            (one, other) for one, other in pairwise(sorted(found)) if stage[one] == stage[other]
        ]
        # The variance of a systematic sample, from its successive differences.
        error = math.sqrt(sum((b - a - 1) ** 2 for a, b in gaps if found[a] != found[b]) / 2)
        stages = groupby(gaps, lambda gap: stage[gap[0]])
        unsure = [gap for _, own in stages for gap in _unsure(list(own), found)]
        widest = max((b - a for a, b in unsure), default=0)
        due = {(a + b) // 2 for a, b in unsure if 2 * (b - a) > widest} - found.keys()
        if error <= GOOD_ENOUGH * len(order) or len(found) + len(due) > most:
            break
    places = np.array(sorted(found))
    nearest = ((places[:-1] + places[1:]) / 2).searchsorted(order.argsort())
    is_good, allows_pass = np.array([found[place] for place in places])[nearest].T
    return Verdicts(is_good, allows_pass, error / len(order))


def _unsure(gaps: list[Gap], found: dict[int, Judged]) -> list[Gap]:
    """Returns a stage's gaps from the first whose ends differ to the last, and a few around."""
    differ = [at for at, (one, other) in enumerate(gaps) if found[one] != found[other]]
    return gaps[max(differ[0] - MARGIN, 0) : differ[-1] + MARGIN + 1] if differ else []
