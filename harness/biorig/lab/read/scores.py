"""The scores that an evaluation holds of its technology TESTs."""

from dataclasses import replace
from hashlib import sha256

from msgspec import json

from biorig.errors import NotAllowed
from biorig.lab.core.pseudonyms import one_of
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.technology import TechnologyProgress
from biorig.method.vocabulary import Metric
from biorig.runner.technology import score_blocks
from biorig.runner.technology.failures import Failures
from biorig.stats.comparisons import Comparisons, GroupCounts, Labels, Origin
from biorig.store.journal.replay import fold

_DIGITS = 16  # of a corpus's digest


def counted(evaluation: EvaluationState, test: str) -> TechnologyProgress:
    """Returns a technology TEST that has all its scores."""
    progress = evaluation.technology[one_of("technology TEST", test, evaluation.technology)]
    NotAllowed.unless(progress.counted, f"TEST {test!r} has not been counted yet; run it first")
    return progress


def origin(evaluation: EvaluationState, progress: TechnologyProgress) -> Origin:
    """Returns what shows that two TESTs gave their matchers the same samples to pair alike."""
    prepared = progress.prepared
    assert prepared
    simulated = evaluation.simulated or prepared.simulated
    failures = _failures(progress)
    if prepared.source not in ("images", "samples"):
        return Origin("", simulated, failures)
    # The digest of a crew's samples has only their places in the journal.
    crew = prepared.at if progress.test.samples_of else None
    how = prepared.digest, crew, progress.test.pairs, evaluation.profile.max_enrolment_attempts
    return Origin(sha256(json.encode(how)).hexdigest()[:_DIGITS], simulated, failures)


def _failures(progress: TechnologyProgress) -> GroupCounts:
    assert progress.counted
    found: dict[str, dict[str, dict[str, tuple[int, int]]]] = {}
    for split in progress.counted.splits:
        if split.metric in (Metric.FTE, Metric.FTA):
            counts = {each.group or "": (each.count, each.total) for each in split.figures}
            found.setdefault(split.column, {})[split.metric.value] = counts
    return found


def comparisons(stored: StoredEvaluation, test: str) -> Comparisons:
    """Returns a technology TEST's scores, for `biorig.scores`."""
    with stored.journal() as journal:
        evaluation = fold(journal)
        progress = counted(evaluation, test)
        scores = score_blocks.stored(journal, progress)
        Failures.stored(journal, progress)  # no scores come from a TEST whose evidence is damaged
    assert scores.search is not None
    samples = scores.search.codes
    names = [str(number) for number in range(samples.max(initial=0) + 1)]
    return replace(scores, search=Labels(samples, names), origin=origin(evaluation, progress))
