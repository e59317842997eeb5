"""An evaluation's rates and plots, derived from its whole journal."""

from biorig.lab import DEFAULT_STORE
from biorig.lab.core.status import journal_of, naming_the_journal
from biorig.method.verdict.product import judge
from biorig.report.data.baseline import against_baseline
from biorig.report.data.demographics import Demographics
from biorig.report.data.history import History
from biorig.report.data.model import Baseline
from biorig.report.data.rate_summary import Rates, TestRates, Times, measure
from biorig.report.data.score_classes import MATED, NON_MATED, ScoreClasses
from biorig.store.journal.journal import Journal
from biorig.store.store import Store, StoreLike


def compare(id_: str, store: StoreLike = DEFAULT_STORE) -> Baseline | None:
    """None where it names no baseline."""
    with Store(store) as opened:
        history = history_of(journal_of(opened, id_))
        if not (earlier := history.evaluation.created.baseline):
            return None
        status = judge(history.evaluation, intervals=True)
        return against_baseline(history, status, history_of(journal_of(opened, earlier)))


__all__ = [
    "Baseline",
    "Rates",
    "TestRates",
    "Times",
    "compare",
    "history_of",
    "plots",
    "plots_of",
    "rates",
]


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
    drawn = ScoreClasses.of_attempts(history).plots()
    for test, progress in history.evaluation.technology.items():
        if progress.prepared and progress.counted:
            from biorig.runner.technology import score_blocks

            with naming_the_journal(journal):
                frame = score_blocks.unpack(score_blocks.stored_blocks(journal, progress))
            score, mated = frame["score"].to_numpy(), frame["mated"].to_numpy()
            classes = {MATED: score[mated], NON_MATED: score[~mated]}
            drawn |= ScoreClasses(classes, progress.prepared.distance).plots(test)
    return drawn
