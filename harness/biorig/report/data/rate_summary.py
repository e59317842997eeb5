"""An evaluation's rates and scores: the shape of `biorig rates --json`, and a report's figures."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from biorig.method.events import Counted
from biorig.method.profile.kinds import KINDS
from biorig.method.status import OperatorStatus, Rate, Status, TestStatus
from biorig.method.verdict.multimodal import Summary
from biorig.method.vocabulary import Metric, Presentation, State
from biorig.report.blocks import cut
from biorig.report.data.corpus_rates import Identification, breakdowns
from biorig.report.data.demographics import BY_GROUP, Breakdown, Demographics
from biorig.report.data.history import ENROLMENT, History, SettingKey
from biorig.report.data.pad_rates import PadRates as PadRates
from biorig.report.data.pad_rates import Presented as Presented
from biorig.report.data.pad_rates import pad_rates
from biorig.report.data.pad_scores import PadScores, count_contradicted
from biorig.stats.arrays import Floats
from biorig.stats.comparisons import Comparisons
from biorig.stats.curve import Curve
from biorig.stats.measure import curve_of

MATED, NON_MATED, SAMPLED = "mated", "non-mated", "a sample of the non-mated"
BONA_FIDE = "bona fide"
MAX_SPECIES_PLOTTED = 4  # more are plotted as one class


@dataclass(frozen=True)
class Times:
    """The durations of transactions, each of which is the sum of its ATTEMPTs'."""

    count: int
    median_ms: float
    mean_ms: float
    p95_ms: float
    longest_ms: float


@dataclass(frozen=True)
class ScoreSummary:
    distance: bool  # lower scores are more alike, or more likely to be bona fide
    scored: dict[str, int]  # ATTEMPTs, by class
    unscored: int  # bona fide decisions, and those of a detector, that came without a score
    eer: float | None
    contradicted: int = 0  # a detector's decisions with a score on the other side of its threshold


@dataclass(frozen=True)
class TestRates:
    id: str
    phase: int
    presentation: Presentation
    rates: list[Rate]
    worst_species: list[Rate]  # of each metric, in Phase 3
    groups: list[Breakdown]
    times: Times | None
    identification: Identification | None = None  # of a technology TEST with 1:N searches
    # Of a technology TEST of attack detection: the BPCER at some APCERs, which decides nothing
    operating_points: list[Rate] = field(default_factory=list)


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
    imported: bool
    finished: bool
    headline: list[Headline]
    tests: list[TestRates]
    enrolment_times: Times | None
    operators: list[OperatorStatus]
    scores: ScoreSummary | None
    fusion: Summary | None  # of a TOE with several modalities
    pad: PadRates | None = None  # of an evaluation that is about attack detection


def measure(history: History, status: Status, crew: Demographics) -> Rates:
    """Returns the rates, times and scores of an evaluation. `status` must have its intervals."""
    return Rates(
        id=status.id,
        seq=status.seq,
        simulated=status.simulated,
        imported=status.imported,
        finished=status.state is State.FINISHED,
        headline=headlines(status.tests),
        tests=[_of_test(history, test, crew) for test in status.tests],
        enrolment_times=_times(history, [ENROLMENT]),
        operators=status.operators,
        scores=ScoreClasses.of_attempts(history).summary(count_contradicted(history)),
        fusion=history.fusion,
        pad=pad_rates(history, status),
    )


def decides(test: TestStatus) -> bool:
    """Tells whether the product's verdict follows this TEST."""
    return not test.extended and test.within_potential is not False


def _badness(rate: Rate) -> tuple[float, bool, float]:
    return -1 if rate.value is None else rate.value, rate.broken, rate.bound or 0


def _kind(rate: Rate) -> tuple[Metric, float | None, int | None]:
    return rate.metric, rate.at_fmr, rate.rank


def headlines(tests: list[TestStatus]) -> list[Headline]:
    """Returns the worst of each of everybody's rates, among the TESTs that decide."""
    alike = defaultdict(list)
    for test in filter(decides, tests):
        for rate in (each for each in test.rates if not each.group):
            alike[_kind(rate)].append(Headline(test.id, rate))
    return [max(found, key=lambda each: _badness(each.rate)) for found in alike.values()]


def leading(rates: Rates, tests: list[TestStatus]) -> list[Headline]:
    """Returns the headlines as they are shown: of each rate, the worst that a criterion judges.

    A higher one of a scenario TEST stands too, since limits can decide that TEST. After those
    comes the worst of each rate that is judged by group.
    """
    deciding = {test.id for test in tests if decides(test)}
    judged = defaultdict(list)
    for test in (each for each in rates.tests if each.id in deciding):
        for rate in (each for each in test.rates if each.at_most is not None and not each.group):
            judged[_kind(rate)].append(Headline(test.id, rate))
    of_corpora = {test.id for test in tests if test.technology}
    shown = []
    for highest in rates.headline:
        worst = max(judged[_kind(highest.rate)], key=_gravity, default=highest)
        shown.append(worst)
        if (highest.rate.value or 0) > (worst.rate.value or 0) and highest.test not in of_corpora:
            shown.append(highest)
    return shown + worst_groups(test for test in rates.tests if test.id in deciding)


def worst_groups(tests: Iterable[TestStatus | TestRates]) -> list[Headline]:
    """Returns the gravest of each rate that these TESTs judge by group."""
    alike = defaultdict(list)
    for test in tests:
        for rate in (each for each in test.rates if each.group):
            alike[_kind(rate)].append(Headline(test.id, rate))
    return [max(found, key=_gravity) for found in alike.values()]


def _gravity(each: Headline) -> tuple[bool, tuple[float, bool, float]]:
    return each.rate.broken, _badness(each.rate)


def key_metrics(rates: Rates) -> set[Metric]:
    """Returns the metrics that an evaluation's kinds of TEST lead with."""
    kinds = (kind for test in rates.tests if (kind := KINDS.get(test.presentation)))
    return {metric for kind in kinds for metric in kind.key_metrics}


def worst_species(test: TestStatus) -> list[Rate]:
    """Returns, for each metric that is judged by SETTING, its worst rate."""
    return [
        max(of_metric, key=_badness)
        for metric in Metric
        if (
            of_metric := [r for r in test.rates if r.metric is metric and r.setting and not r.group]
        )
    ]


def _of_test(history: History, test: TestStatus, crew: Demographics) -> TestRates:
    if not (progress := history.evaluation.tests.get(test.id)):
        return _of_corpus(history.evaluation.technology[test.id].counted, test, crew)
    worst = worst_species(test)
    worst_setting = {rate.metric: rate.setting for rate in worst}
    kind = progress.test.kind
    metrics = *kind.key_metrics, *(each for each in BY_GROUP if each in kind.metrics)
    wanted = [(metric, worst_setting.get(metric)) for metric in dict.fromkeys(metrics)]
    groups = [each for what in wanted for each in crew.breakdowns(progress, *what)]
    times = _times(history, ((test.id, setting) for setting in progress.settings))
    return TestRates(test.id, test.phase, test.presentation, test.rates, worst, groups, times)


def _of_corpus(counted: Counted | None, test: TestStatus, crew: Demographics) -> TestRates:
    groups = breakdowns(crew.of_samples.get(test.id, counted.splits) if counted else ())
    searches = Identification.of(counted.searched) if counted and counted.searched else None
    files = test.technology and test.technology.detection
    worst, points = worst_species(test), files.operating_points if files else []
    return TestRates(
        test.id, test.phase, test.presentation, test.rates, worst, groups, None, searches, points
    )


def _times(history: History, keys: Iterable[SettingKey]) -> Times | None:
    each = [
        np.bincount(np.unique(series.transaction, return_inverse=True)[1], series.duration_ms)
        for series in map(history.series, keys)
    ]
    all_ = np.concatenate(each)
    if not (ms := all_[~np.isnan(all_)]).size:
        return None
    figures = np.median(ms), ms.mean(), np.quantile(ms, 0.95, method="inverted_cdf"), ms.max()
    return Times(len(ms), *(round(float(figure), 1) for figure in figures))


def plot_titles(test: str | None = None) -> tuple[str, str]:
    """Returns the titles of the two plots of the ATTEMPTs' scores, or of a technology TEST's."""
    of = f" of TEST {test}" if test else ""
    return f"Score distributions{of}", f"DET curve{of}"


class ScoreClasses:
    """Summarises and plots scores by class: mated, non-mated and each attack."""

    def __init__(self, classes: dict[str, Floats], distance: bool, unscored: int = 0) -> None:
        finite = {name: scores[np.isfinite(scores)] for name, scores in classes.items()}
        self._classes = {name: scores for name, scores in finite.items() if scores.size}
        self._distance, self._unscored = distance, unscored

    @classmethod
    def of_attempts(cls, history: History) -> "ScoreClasses":
        """Collects the ATTEMPTs' scores, but not of concealers or beyond the intended use."""
        evaluation, parts, unscored = history.evaluation, defaultdict(list), 0
        for test in evaluation.profile.run_order:
            if test.extended or not (legend := test.kind.score_legend):
                continue
            for setting in test.planned_settings:
                series = history.series((test.id, setting.id))
                scores = series.score[series.compared]
                parts[legend.format(species=setting.species_name)].append(scores)
                if not (test.kind.is_attack and test.kind.needs_reference):
                    unscored += int(np.isnan(scores).sum())
        facts = evaluation.identity or {}
        distance = facts.get("score") == "distance" or history.pad_scale.sign < 0
        return cls({name: np.concatenate(each) for name, each in parts.items()}, distance, unscored)

    @classmethod
    def of_detector(cls, scores: PadScores) -> "ScoreClasses":
        """Takes the scores of a technology TEST of attack detection."""
        attacks = {f"attack: {name}": each for name, each in scores.species.items()}
        return cls({BONA_FIDE: scores.bona_fide} | attacks, scores.scale.sign < 0)

    @classmethod
    def of_table(cls, scores: Comparisons) -> "ScoreClasses":
        """Takes a technology TEST's scores. Of thinned ones, a sample of the non-mated is drawn."""
        mated, distance = scores.score[scores.mated], bool(scores.distance)
        if not scores.rest:
            return cls({MATED: mated, NON_MATED: scores.score[~scores.mated]}, distance)
        classes = cls({MATED: mated, SAMPLED: scores.sign * scores.rest.sample}, distance)
        classes._curve = curve_of(scores) if np.isfinite(mated).any() else None
        return classes

    def summary(self, contradicted: int = 0) -> ScoreSummary | None:
        if not self._classes:
            return None
        scored = {name: len(each) for name, each in self._classes.items()}
        eer = self._curve.eer() if self._curve else None
        return ScoreSummary(self._distance, scored, self._unscored, eer, contradicted)

    def plots(self, test: str | None = None) -> dict[str, bytes]:
        """Returns the plots as SVG, by title."""
        if not self._classes:
            return {}
        from biorig.report.data import plots  # with matplotlib

        classes = dict(self._classes)
        bona_fide = {kind.score_legend for kind in KINDS.values() if not kind.is_attack}
        if len(attacks := classes.keys() - bona_fide) > MAX_SPECIES_PLOTTED:
            classes["attacks, all species"] = np.concatenate([classes.pop(a) for a in attacks])
        if len(brief := {cut(name, 48): each for name, each in classes.items()}) == len(classes):
            classes = brief
        with plots.in_a_report():
            figures = [plots.distributions({"": classes})]
            (axes,) = figures[0].axes
            axes.set_ylim(top=axes.get_ylim()[1] * (1 + 0.1 * len(classes)))  # for the legend
            axes.set_yticks([y for y in axes.get_yticks() if y <= min(100, axes.get_ylim()[1])])
            if self._curve and self._curve.eer():  # or it would run along the edges, unseen
                figures.append(plots.det({"As tested": self._curve}))
            return dict(zip(plot_titles(test), map(plots.as_svg, figures), strict=False))

    @cached_property
    def _curve(self) -> Curve | None:
        """The DET curve. A TOE that scores only its accepts gets none, as it would flatter."""
        if self._unscored or not {MATED, NON_MATED} <= self._classes.keys():
            return None
        sign = -1 if self._distance else 1
        mated, non_mated = (sign * self._classes[name] for name in (MATED, NON_MATED))
        return Curve.of(mated, non_mated, overwrite=True)
