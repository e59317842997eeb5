"""An evaluation of a TOE that learns, beside the earlier one that it names."""

from harness.lab import DEFAULT_STORE
from harness.lab.rates import history_of
from harness.lab.results import journal_of
from harness.method.product import judge
from harness.report.comparing import against_baseline
from harness.report.model import Baseline
from harness.store.store import Store, StoreLike

__all__ = ["Baseline", "compare"]


def compare(id_: str, store: StoreLike = DEFAULT_STORE) -> Baseline | None:
    """None where it names no baseline."""
    with Store(store) as opened:
        history = history_of(journal_of(opened, id_))
        if not (earlier := history.evaluation.created.baseline):
            return None
        status = judge(history.evaluation, intervals=True)
        return against_baseline(history, status, history_of(journal_of(opened, earlier)))
