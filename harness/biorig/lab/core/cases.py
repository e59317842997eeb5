"""Finding an OPERATOR's cases, without making the whole queue."""

from collections import defaultdict

from biorig.lab.core.attempt_record import transaction_of
from biorig.lab.core.loaded import Loaded
from biorig.method.state.evaluation import EvaluationState


def count_waiting(evaluation: EvaluationState) -> int:
    return sum(progress.tally.pending for progress in evaluation.tests.values())


def named(loaded: Loaded, names: set[str]) -> dict[str, list[int]]:
    """Returns the seqs of the decisions with these tickets or transactions, by that name."""
    evaluation, notes, found = loaded.evaluation, loaded.notebook.kept, defaultdict(list)
    for name in names:
        if seq := evaluation.reviews.tickets.seq_of(evaluation.created, name.lower()):
            found[name].append(seq)
    if others := names - found.keys():
        for seq, attempt in evaluation.reviews.decisions.items():
            transaction = transaction_of(attempt, notes.get(seq))
            if transaction in others and evaluation.reviews.is_case(seq):
                found[transaction].append(seq)
    return found
