"""Tries a matcher again on a few samples, to tell something of it. No result is counted."""

from collections.abc import Sequence

import numpy as np

from biorig.plugin import BenchFault, Sample, Template, Undecided
from biorig.runner.technology.match_tasks import MatchJob
from biorig.runner.technology.trying_again import TOLERANCE, nameless
from biorig.runner.technology.workers import Batch, borrow
from biorig.stats.embeddings import NUMBER

FOR_NAMES = 6  # samples


def gives_a_score(job: MatchJob, batch: Batch[bytes]) -> bool:
    """Tells whether there are templates, and the first can be compared with one of them."""
    if job.matcher.metric or not batch.items:
        return bool(batch.items)
    with borrow(job) as worker:
        return bool(np.isfinite(worker.scores(batch.items[0], batch.items)).any())


def breakdown(job: MatchJob, batch: Batch[Sample]) -> str | None:
    """Returns how the matcher breaks down over the first sample, if it does.

    The others are for comparing with.
    """
    with borrow(job) as worker:
        (made,) = worker.results(batch.items[:1])
        if isinstance(made, Undecided):
            return made.reason if made.is_malfunction else None
        others = _data(worker.results(batch.items[1:]))
    is_sound = gives_a_score(job, Batch([made.data, *filter(None, others)]))
    return None if is_sound else "the matcher's comparison failed"


def depends_on_name(job: MatchJob, batch: Batch[Sample]) -> bool:
    """Tells whether a copy of the first sample under a meaningless name gives another result.

    The others are for comparing with, where templates are opaque.
    """
    try:
        return not _is_the_same(job, *batch.items)
    except BenchFault:  # or ending itself would be a way to avoid the check
        return True


def _is_the_same(job: MatchJob, sample: Sample, *others: Sample) -> bool:
    with borrow(job) as worker:
        (made,) = worker.results([sample])
        if isinstance(made, Undecided) and made.is_malfunction:
            return True  # nothing is to be learnt from waiting for that again
        named, copied = _data([made, *worker.results([nameless(sample)])])
        if named is None or copied is None or named == copied:
            return named == copied
        if job.matcher.metric:
            one, other = (np.frombuffer(each, NUMBER) for each in (named, copied))
            allowed = TOLERANCE * np.linalg.norm(one)
            return len(one) == len(other) and bool(np.linalg.norm(one - other) <= allowed)
        references = [named, *filter(None, _data(worker.results(others)))]
        before, after = (np.array(worker.scores(each, references)) for each in (named, copied))
        allowed = TOLERANCE * np.nan_to_num(abs(before)).max()
        return np.allclose(before, after, rtol=0, atol=allowed, equal_nan=True)


def _data(made: Sequence[Template | Undecided]) -> list[bytes | None]:
    return [each.data if isinstance(each, Template) else None for each in made]
