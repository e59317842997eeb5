"""Rates by demographic group. No group is small enough to show one person's results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from biorig.method.events import Split
from biorig.method.profile.grouping import Groups, fit_to_show, grouped_columns
from biorig.method.profile.quota import Quota, by_person
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.status import Rate
from biorig.method.verdict.rates import Pool
from biorig.method.vocabulary import Metric
from biorig.stats.inequality import Inequality, inequality
from biorig.store.vault import Particulars


@dataclass(frozen=True)
class GroupRate:
    group: str
    people: int
    rate: Rate


@dataclass(frozen=True)
class Across:
    """The rate of false matches of one group's probes against one group's references."""

    reference: str
    probe: str
    rate: Rate


@dataclass(frozen=True)
class Breakdown(Inequality):
    """One metric, split by one column of a crew or a corpus, with how unequal it is."""

    column: str
    metric: Metric
    groups: list[GroupRate]  # none, where the crew is too small to be split
    across: list[Across]  # of FMR: each cell with a comparison. Its diagonal is `groups`.

    @classmethod
    def of(
        cls, column: str, metric: Metric, groups: Sequence[GroupRate], across: Iterable[Across] = ()
    ) -> "Breakdown":
        measures = inequality([(each.rate.count, each.rate.total) for each in groups])
        return cls(column, metric, list(groups), list(across), **vars(measures))


class Demographics:
    """The details of those who were asked to present. Whoever was erased has none."""

    def __init__(
        self,
        evaluation: EvaluationState,
        who: Mapping[str, Particulars],
        of_samples: Mapping[str, Sequence[Split]],
    ) -> None:
        self.of_samples = of_samples  # the rates by group of each TEST on their kept samples
        self._evaluation, roster = evaluation, evaluation.roster
        people = sorted(roster.begun)
        rows = ((p, who[s].details if s in who else {}) for p in people for s in roster.subjects[p])
        self.details = dict(zip(people, by_person(rows), strict=True))
        self.quotas = grouped_columns(evaluation.profile.quota, self.details.values())

    def breakdowns(
        self, progress: TestProgress, metric: Metric, setting: str | None = None
    ) -> Iterator[Breakdown]:
        """Yields a metric's split by each column that has groups."""
        settings = [each for name, each in progress.settings.items() if setting in (None, name)]

        def rate(people: frozenset[str]) -> Rate:
            pool = Pool(self._evaluation, progress, settings, people)
            return pool.rate(metric, None, setting, interval=True)

        subjects = self._counted(progress, settings, metric) if self.quotas else ()
        people = {self._evaluation.roster.person[subject] for subject in subjects}
        columns = (self._groups(quota, people) for quota in self.quotas)
        for quota, groups in zip(self.quotas, fit_to_show(columns, people), strict=True):
            rates = [GroupRate(name, len(each), rate(each)) for name, each in groups.items()]
            yield Breakdown.of(quota.column, metric, rates)

    def _counted(
        self, progress: TestProgress, settings: list[SettingProgress], metric: Metric
    ) -> Iterator[str]:
        """Yields the SUBJECTs with anything under this rate. Others would only pad a group."""
        if metric is Metric.FTE:
            yield from progress.panel.failed_to_enrol
            yield from progress.panel.seat_of.keys() & self._evaluation.enrolments.enrolled
            return
        for subject, block in (each for setting in settings for each in setting.blocks.items()):
            readings = map(progress.rules.read, block.trials)
            if any(r.result if metric is Metric.FRR else r.conclusive for r in readings):
                yield subject

    def _groups(self, quota: Quota, people: Iterable[str]) -> Groups[str]:
        members: dict[str, set[str]] = defaultdict(set, {group: set() for group in quota.groups})
        for person in sorted(people):
            members[quota.group_of(self.details.get(person, {}))].add(person)
        return {group: frozenset(each) for group, each in members.items() if each}
