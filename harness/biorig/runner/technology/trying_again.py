"""What the spot checks of matchers and of detectors share. No result of theirs is counted."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import numpy as np

from biorig.plugin import Pause, Sample
from biorig.stats.arrays import Floats

T = TypeVar("T")

FOR_BREAKDOWN = 20  # samples
TOLERANCE = 1e-3  # relative, since a GPU may add in another order each time


def spread(items: Sequence[T], count: int) -> list[T]:
    """Returns up to that many of the items, from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return [items[round(place)] for place in places]


def nameless(sample: Sample) -> Sample:
    """Returns a copy of a sample under a name that tells nothing."""
    name = sha256(sample.data).hexdigest()[:16] + Path(sample.path or "").suffix
    return replace(sample, path=name)


def differ(first: Floats, again: Floats, noise: float = 0) -> bool:
    """Tells whether scores of the same things are further apart in all than `noise` explains."""
    both = np.isfinite(first) & np.isfinite(again)
    return bool(abs(first - again)[both].sum() > TOLERANCE * abs(first[both]).sum() + noise)


def other_scores(noun: str) -> Pause:
    """Returns the pause for a change that no digest covers, as in weights that nobody named."""
    return Pause(
        f"{noun} no longer gives the scores that it gave before; put back its weights "
        "and libraries, or make a new evaluation"
    )


def broken_down(how: str | None, samples: int, are_all: bool = True) -> Pause:
    """Returns the pause for breakdowns and no result, as a wrong installation gives."""
    which = "on every one" if are_all else "or had no score, on every one"
    return Pause(
        f"{how} {which} of {samples} samples from all over the corpus; "
        "check how it is installed, then resume"
    )
