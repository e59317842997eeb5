"""An evaluation's rates and plots, derived from its whole journal."""

from biorig.lab.core.stored import Evaluations, StoredEvaluation
from biorig.method.events import Created
from biorig.method.profile.kinds import KINDS
from biorig.method.status import Status
from biorig.method.verdict.product import judge
from biorig.report.data.build import against_baseline
from biorig.report.data.demographics import Demographics
from biorig.report.data.history import History
from biorig.report.data.model import Baseline
from biorig.report.data.pad_scores import PadScores
from biorig.report.data.rate_summary import Rates, ScoreClasses, decides, measure
from biorig.report.data.search_plots import search_plots


def baseline(stored: StoredEvaluation) -> Baseline | None:
    """Returns how each rate has changed since its baseline, or None if it names none."""
    return baseline_for(stored, history_of(stored))


def baseline_of(stored: StoredEvaluation) -> str | None:
    """Returns the id of the evaluation that it names as its baseline."""
    with stored.journal() as journal:
        return created.baseline if isinstance(created := journal.event(1), Created) else None


def baseline_for(
    stored: StoredEvaluation, history: History, status: Status | None = None
) -> Baseline | None:
    """Returns what `baseline` does, from a history, and perhaps a status, that are at hand."""
    if not (earlier := history.evaluation.created.baseline):
        return None
    status = status or judge(history.evaluation, intervals=True)
    return against_baseline(history, status, history_of(Evaluations(stored.store)[earlier]))


def rates(stored: StoredEvaluation) -> Rates:
    """Returns each rate with its interval, by group too, and the transaction times."""
    history = history_of(stored)
    return measure(history, judge(history.evaluation, intervals=True), crew_of(stored, history))


def plots(stored: StoredEvaluation, history: History | None = None) -> dict[str, bytes]:
    """Returns the plots as SVG, by title. There are none if the TOE gives no scores."""
    history = history or history_of(stored)
    tests = {test.id: test for test in judge(history.evaluation).tests if decides(test)}
    detecting = (
        t for t in tests.values() if t.settings and not KINDS[t.presentation].needs_reference
    )
    drawn = PadScores.of_attempts(history).plots(detecting)
    drawn |= ScoreClasses.of_attempts(history).plots()
    for test, progress in history.evaluation.technology.items():
        if progress.prepared and progress.counted and not progress.prepared.is_by_vote:
            from biorig.runner.technology import score_blocks

            with stored.journal() as journal:
                scores = score_blocks.stored(journal, progress)
            if scores.pad:
                detected = PadScores.of_table(scores, progress.prepared.threshold)
                drawn |= detected.plots([tests[test]], test)
                drawn |= ScoreClasses.of_detector(detected).plots(test)
            else:
                drawn |= ScoreClasses.of_table(scores).plots(test)
            if progress.counted.searched:
                drawn |= search_plots(scores, test, progress.test.searched_ranks[0])
    return drawn


def history_of(stored: StoredEvaluation) -> History:
    """Reads the whole journal. A figure that is handed out never comes from a cache."""
    with stored.journal() as journal:
        return History(journal)


def crew_of(stored: StoredEvaluation, history: History) -> Demographics:
    """Returns the crew's details, and the rates by group of the TESTs on their kept samples."""
    evaluation, of_samples = history.evaluation, {}
    with stored.journal() as journal:
        for test, progress in evaluation.technology.items():
            if progress.test.samples_of and progress.counted:
                from biorig.runner.technology.group_figures import derived_splits

                of_samples[test] = derived_splits(journal, evaluation, progress)
        return Demographics(evaluation, journal.particulars(), of_samples)
