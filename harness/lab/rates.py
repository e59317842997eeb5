"""An evaluation's rates and plots, derived from its whole journal."""

from harness.lab import DEFAULT_STORE
from harness.lab.results import journal_of, naming_the_journal
from harness.method.product import judge
from harness.report.demographics import Demographics
from harness.report.history import History
from harness.report.rates import Rates, TestRates, Times, measure
from harness.report.scoring import MATED, NON_MATED, Scores
from harness.store.journal import Journal
from harness.store.store import Store, StoreLike

__all__ = ["Rates", "TestRates", "Times", "history_of", "plots", "plots_of", "rates"]


def rates(id_: str, store: StoreLike = DEFAULT_STORE) -> Rates:
    with Store(store) as opened:
        history = history_of(journal := journal_of(opened, id_))
        crew = Demographics(history.evaluation, opened.particulars(journal))
    return measure(history, judge(history.evaluation, intervals=True), crew)


def plots(id_: str, store: StoreLike = DEFAULT_STORE) -> dict[str, bytes]:
    """As SVG, by title. There are none if the TOE gives no scores."""
    with Store(store) as opened:
        journal = journal_of(opened, id_)
        return plots_of(journal, history_of(journal))


def history_of(journal: Journal) -> History:
    with naming_the_journal(journal):
        return History(journal)


def plots_of(journal: Journal, history: History) -> dict[str, bytes]:
    drawn = Scores.of_attempts(history).plots()
    for test, progress in history.evaluation.technology.items():
        if progress.prepared and progress.counted:
            from harness.runner.technology import stored, tables

            with naming_the_journal(journal):
                frame = tables.unpack(stored.stored_blocks(journal, progress))
            score, mated = frame["score"].to_numpy(), frame["mated"].to_numpy()
            classes = {MATED: score[mated], NON_MATED: score[~mated]}
            drawn |= Scores(classes, progress.prepared.distance).plots(test)
    return drawn
