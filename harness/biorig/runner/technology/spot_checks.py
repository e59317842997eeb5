"""Tries a matcher again on a few samples, to tell something of it. No result is counted."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import numpy as np

from biorig.plugin import BenchFault, Sample, Template, Undecided
from biorig.runner.technology.match_tasks import Batch, MatchJob, borrow
from biorig.stats.embeddings import NUMBER

T = TypeVar("T")

FOR_BREAKDOWN, FOR_NAMES = 20, 6  # samples
TOLERANCE = 1e-3  # relative, since a GPU may add in another order each time


def spread(items: Sequence[T], count: int) -> list[T]:
    """Returns up to that many of the items, from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return [items[round(place)] for place in places]


def breakdown(job: MatchJob, batch: Batch[Sample]) -> str | None:
    """Returns how the matcher breaks down over one sample, if it does."""
    with borrow(job) as worker:
        made = worker.process().template(batch.items[0])
    return made.reason if isinstance(made, Undecided) and made.is_malfunction else None


def depends_on_name(job: MatchJob, batch: Batch[Sample]) -> bool:
    """Tells whether a copy of the first sample under a meaningless name gives another result.

    The others are for comparing with, where templates are opaque.
    """
    try:
        return not _is_the_same(job, *batch.items)
    except BenchFault:  # or ending itself would be a way to avoid the check
        return True


def _is_the_same(job: MatchJob, sample: Sample, *others: Sample) -> bool:
    name = sha256(sample.data).hexdigest()[:16] + Path(sample.path or "").suffix
    with borrow(job) as worker:
        made = worker.process().template(sample)
        if isinstance(made, Undecided) and made.is_malfunction:
            return True  # nothing is to be learnt from waiting for that again
        named = made.data if isinstance(made, Template) else None
        (copied,) = worker.templates([replace(sample, path=name)])
        if named is None or copied is None or named == copied:
            return named == copied
        if job.matcher.metric:
            one, other = (np.frombuffer(each, NUMBER) for each in (named, copied))
            allowed = TOLERANCE * np.linalg.norm(one)
            return len(one) == len(other) and bool(np.linalg.norm(one - other) <= allowed)
        references = [named, *filter(None, worker.templates(others))]
        before, after = (np.array(worker.scores(each, references)) for each in (named, copied))
        allowed = TOLERANCE * np.nan_to_num(abs(before)).max()
        return np.allclose(before, after, rtol=0, atol=allowed, equal_nan=True)
