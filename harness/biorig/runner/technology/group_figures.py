"""Measures a technology TEST's figures for each demographic group (ISO/IEC 19795-10)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from biorig.method.events import Figure, Split
from biorig.method.profile.grouping import least_people
from biorig.method.profile.technology_test import OF_BONA_FIDE, OF_SEARCHES, ScoreCriterion
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.technology import TechnologyProgress
from biorig.method.vocabulary import OF_PAIRS, Metric
from biorig.runner.technology.census import Census, numbers_in
from biorig.runner.technology.criterion_figures import CriterionFigures
from biorig.runner.technology.failures import Failures
from biorig.stats import groups
from biorig.stats.arrays import Numbers
from biorig.stats.comparisons import Comparisons, Labels
from biorig.store.journal.journal import Journal


@dataclass
class GroupFigures:
    """Measures each group as the whole corpus is measured, at the threshold of the whole."""

    whole: CriterionFigures
    census: Census

    def judged(self, criterion: ScoreCriterion, number: int) -> Iterator[Figure]:
        """Yields a criterion's figure for each group of its quota."""
        whole, metric = self.whole, criterion.metric
        quota, threshold = whole.profile.quota_of(criterion.each or ""), whole.threshold
        if criterion.at_fmr is not None:
            threshold = whole.figure(criterion.for_everybody(), None).threshold
        fixed = criterion.model_copy(update={"at_fmr": None})
        least_tries = 1 if metric is Metric.FTE else whole.test.min_trials
        for group, part in self._parts(self.census.columns[quota.column], metric, threshold):
            tries, erring = part.tries(fixed, 0, None)
            of_people = tries.errors(np.zeros_like(erring)).of_people()
            yield structs.replace(
                part.figure(fixed, number),
                at_fmr=criterion.at_fmr,
                column=quota.column,
                group=group,
                people=sum(tried >= least_tries for _, tried in of_people),
                least_people=least_people(quota, whole.test.min_people),
            )

    def splits(self, figures: Iterable[Figure]) -> Iterator[Split]:
        """Yields each column's rates at the TOE's threshold, or else at the first of `figures`."""
        if not self.census.columns:
            return
        threshold, at_fmr = self.whole.threshold, None
        if threshold is None:
            found = (
                (each.threshold, each.at_fmr) for each in figures if each.threshold is not None
            )
            threshold, at_fmr = next(found, (None, None))
        compared: tuple[Metric, ...] = () if threshold is None else (Metric.FNMR, Metric.FMR)
        metrics: tuple[Metric, ...] = (*compared, Metric.FTE, Metric.FTA)
        if self.whole.test.judges_pad:
            metrics = compared = OF_BONA_FIDE
        for metric in metrics:
            if (people := self._people_under(metric)).size:
                for column, labels in self.census.shown(people).columns.items():
                    where = (threshold, at_fmr) if metric in compared else (None, None)
                    yield self._split(column, labels, metric, *where)

    def _split(
        self,
        column: str,
        labels: Labels,
        metric: Metric,
        threshold: float | None,
        at_fmr: float | None,
    ) -> Split:
        criterion, scores = ScoreCriterion(metric=metric, at_most=1), self.whole.scores
        sizes = dict(zip(labels.names, np.bincount(labels.codes).tolist(), strict=True))
        figures = tuple(
            structs.replace(
                part.figure(criterion, None),
                at_fmr=at_fmr,
                threshold=threshold,
                column=column,
                group=group,
                people=sizes[group],
            )
            for group, part in self._parts(labels, metric, threshold)
        )
        if not (figures and metric in OF_PAIRS and threshold is not None):
            return Split(column, metric, figures)
        (cells,) = groups.across(scores, labels[self._numbers], [scores.sign * threshold])
        across = ((c.reference, c.probe, c.rate.errors, c.rate.tries) for c in cells)
        return Split(column, metric, figures, tuple(across))

    def _parts(
        self, labels: Labels, metric: Metric, threshold: float | None
    ) -> Iterator[tuple[str, CriterionFigures]]:
        """Yields each group with what measures it. `labels` are by the people's numbers."""
        scores, people = self.whole.scores, labels[self._numbers]
        if metric in OF_SEARCHES:
            parts = groups.searches_of(scores, people)
        else:
            parts = groups.within(scores if metric in OF_PAIRS else self._mated, people)
        if metric in OF_PAIRS and threshold is not None and scores.sign * threshold < scores.floor:
            threshold = None  # nobody knows whose the scores are that were only counted
        for group, part in parts:
            failures = self.whole.failures
            if metric in (Metric.FTE, Metric.FTA):
                failures = failures.among((labels.codes == labels.names.index(group)).tolist())
            yield group, replace(self.whole, scores=part, threshold=threshold, failures=failures)

    def _people_under(self, metric: Metric) -> Numbers:
        """Returns the numbers of those with a part in a rate. Others would only pad a group."""
        failures, mated = self.whole.failures, self._mated
        listed = {Metric.FTE: failures.enrolments, Metric.FTA: failures.acquisitions}.get(metric)
        if listed is not None:
            return np.unique(np.array([person for person, _ in listed], np.int64))
        if metric is Metric.FMR:
            return self._numbers
        assert mated.probe is not None
        rows = np.isfinite(mated.score) | (metric in (Metric.FTA, Metric.BPNRR))
        return self._numbers[np.unique(mated.probe.codes[rows])]

    @cached_property
    def _mated(self) -> Comparisons:
        return self.whole.scores[self.whole.scores.mated]

    @cached_property
    def _numbers(self) -> Numbers:
        return numbers_in(self.whole.scores)


def derived_splits(
    journal: Journal, evaluation: EvaluationState, progress: TechnologyProgress
) -> Sequence[Split]:
    """Returns a counted TEST's rates by group, from the store alone."""
    prepared, counted = progress.prepared, progress.counted
    assert prepared
    assert counted
    if not (census := Census.stored(journal, progress)).columns:
        return ()
    from biorig.runner.technology import score_blocks  # with polars

    scores, failures = score_blocks.stored(journal, progress), Failures.stored(journal, progress)
    whole = CriterionFigures(
        evaluation.profile, progress.test, scores, prepared.threshold, failures
    )
    return tuple(GroupFigures(whole, census).splits(counted.figures))
