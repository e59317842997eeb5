"""An evaluation's rates: the shape of `biorig rates --json`, and the report's figures."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from biorig.method.profile.kinds import KINDS
from biorig.method.status import OperatorStatus, Rate, Status, TestStatus
from biorig.method.verdict.multimodal import Summary
from biorig.method.vocabulary import Metric, Presentation, State
from biorig.report.data.demographics import Breakdown, Demographics
from biorig.report.data.history import ENROLMENT, History, SettingKey
from biorig.report.data.score_classes import ScoreClasses, ScoreSummary


@dataclass(frozen=True)
class Times:
    """The durations of transactions, each of which is the sum of its ATTEMPTs'."""

    count: int
    median_ms: float
    mean_ms: float
    p95_ms: float
    longest_ms: float


@dataclass(frozen=True)
class TestRates:
    id: str
    phase: int
    presentation: Presentation
    rates: list[Rate]
    worst_species: list[Rate]  # of each metric, in Phase 3
    groups: list[Breakdown]
    times: Times | None


@dataclass(frozen=True)
class Headline:
    """The highest rate of one metric, among the TESTs that decide the product's verdict."""

    test: str
    rate: Rate


@dataclass(frozen=True)
class Rates:
    id: str
    seq: int
    simulated: bool
    finished: bool
    headline: list[Headline]
    tests: list[TestRates]
    enrolment_times: Times | None
    operators: list[OperatorStatus]
    scores: ScoreSummary | None
    fusion: Summary | None  # of a TOE with several modalities


def measure(history: History, status: Status, crew: Demographics) -> Rates:
    """Returns the rates, times and scores of an evaluation. `status` must have its intervals."""
    return Rates(
        id=status.id,
        seq=status.seq,
        simulated=status.simulated,
        finished=status.state is State.FINISHED,
        headline=headlines(status.tests),
        tests=[_of_test(history, test, crew) for test in status.tests],
        enrolment_times=_times(history, [ENROLMENT]),
        operators=status.operators,
        scores=ScoreClasses.of_attempts(history).summary(),
        fusion=history.fusion,
    )


def decides(test: TestStatus) -> bool:
    """Tells whether the product's verdict follows this TEST."""
    return not test.extended and test.within_potential is not False


def _badness(rate: Rate) -> tuple[float, bool, float]:
    return -1 if rate.value is None else rate.value, rate.broken, rate.bound or 0


def headlines(tests: list[TestStatus]) -> list[Headline]:
    """Returns the worst of each rate among the TESTs that decide."""
    alike = defaultdict(list)
    for test in filter(decides, tests):
        for rate in test.rates:
            alike[rate.metric, rate.at_fmr, rate.rank].append(Headline(test.id, rate))
    return [max(found, key=lambda each: _badness(each.rate)) for found in alike.values()]


def key_metrics(rates: Rates) -> set[Metric]:
    """Returns the metrics that an evaluation's kinds of TEST lead with."""
    kinds = (kind for test in rates.tests if (kind := KINDS.get(test.presentation)))
    return {metric for kind in kinds for metric in kind.key_metrics}


def worst_species(test: TestStatus) -> list[Rate]:
    """Returns, for each metric that is judged by SETTING, its worst rate."""
    return [
        max(of_metric, key=_badness)
        for metric in Metric
        if (of_metric := [r for r in test.rates if r.metric is metric and r.setting])
    ]


def _of_test(history: History, test: TestStatus, crew: Demographics) -> TestRates:
    if not (progress := history.evaluation.tests.get(test.id)):  # a technology TEST
        return TestRates(test.id, test.phase, test.presentation, test.rates, [], [], None)
    worst = worst_species(test)
    worst_setting = {rate.metric: rate.setting for rate in worst}
    wanted = [(metric, worst_setting.get(metric)) for metric in progress.test.kind.key_metrics]
    groups = [each for what in wanted for each in crew.breakdowns(progress, *what)]
    times = _times(history, ((test.id, setting) for setting in progress.settings))
    return TestRates(test.id, test.phase, test.presentation, test.rates, worst, groups, times)


def _times(history: History, keys: Iterable[SettingKey]) -> Times | None:
    each = [
        np.bincount(np.unique(series.transaction, return_inverse=True)[1], series.duration_ms)
        for series in map(history.series, keys)
    ]
    if not (ms := np.concatenate(each)).size:
        return None
    figures = np.median(ms), ms.mean(), np.quantile(ms, 0.95, method="inverted_cdf"), ms.max()
    return Times(len(ms), *(round(float(figure), 1) for figure in figures))
