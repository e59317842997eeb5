"""Rates by demographic group. No group is small enough to show one person's results."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product, repeat

from biorig.method.events import Split
from biorig.method.profile.grouping import MIN_GROUP, Groups, fit_to_show, grouped_columns
from biorig.method.profile.quota import Quota, by_person
from biorig.method.state.counts import count_one
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.state.trial import Trial
from biorig.method.status import Rate
from biorig.method.verdict.rates import Pool
from biorig.method.vocabulary import OF_PAIRS, Metric
from biorig.stats.bounds import Count
from biorig.stats.inequality import Inequality, inequality
from biorig.store.vault import Particulars

BY_GROUP = Metric.FNMR, Metric.FMR, Metric.FTE, Metric.FTA  # beside a TEST's key metrics
_COUNT_ERRORS = Metric.FRR, Metric.FTA

_Pairs = dict[tuple[str, str], Count]  # by the person of the reference, and of the probe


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
    across: list[Across]  # of FMR: the cells that can be shown. Its diagonal is `groups`.

    @classmethod
    def of(
        cls, column: str, metric: Metric, groups: Sequence[GroupRate], across: Iterable[Across] = ()
    ) -> "Breakdown":
        measures = inequality([(each.rate.count, each.rate.total) for each in groups])
        return cls(column, metric, list(groups), list(across), **vars(measures))


class Demographics:
    """The details of those who were asked to present.

    Whoever was erased has none, but for the groups that the journal has of them.
    """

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
        self.details = {p: dict(own) for p, own in zip(people, by_person(rows), strict=True)}
        for column, groups in roster.groups.items():
            for group, members in groups.items():
                for person in members & roster.begun:
                    self.details[person][column.lower()] = group
        self.quotas = grouped_columns(evaluation.profile.quota, self.details.values())

    def breakdowns(
        self, progress: TestProgress, metric: Metric, setting: str | None = None
    ) -> Iterator[Breakdown]:
        """Yields a metric's split by each column that has groups."""
        settings = [each for name, each in progress.settings.items() if setting in (None, name)]

        def rate(people: frozenset[str]) -> Rate:
            pool = Pool(self._evaluation, progress, settings, people)
            if metric in OF_PAIRS and len(pool.by_unit(metric).of_people()) < MIN_GROUP:
                return Rate(metric, 0, 0, None)
            return pool.rate(metric, None, setting, interval=True)

        subjects = self._counted(progress, settings, metric) if self.quotas else ()
        people = {self._evaluation.roster.person[subject] for subject in subjects}
        columns = (self._groups(quota, people) for quota in self.quotas)
        pairs = self._pairs(progress) if people and metric is Metric.FMR else {}
        for quota, groups in zip(self.quotas, fit_to_show(columns, people), strict=True):
            rates = [GroupRate(name, len(each), rate(each)) for name, each in groups.items()]
            yield Breakdown.of(quota.column, metric, rates, _matrix(groups, pairs))

    def _pairs(self, progress: TestProgress) -> _Pairs:
        """Returns the false matches and the comparisons of each reference's and probe's person."""
        person, made = self._evaluation.roster.person, Counter[tuple[str, str, Trial]]()
        for setting in progress.in_order:
            for subject, block in setting.blocks.items():
                made.update(zip(block.claims, repeat(subject), block.trials))
        of_trial = cache(partial(count_one, Metric.FMR, progress.rules))
        pairs: _Pairs = {}
        for (claim, subject, trial), times in made.items():
            (errors, tries), pair = of_trial(trial), (person[claim], person[subject])
            if tries:
                earlier = pairs.get(pair, (0, 0))
                pairs[pair] = earlier[0] + times * errors, earlier[1] + times * tries
        return pairs

    def _counted(
        self, progress: TestProgress, settings: list[SettingProgress], metric: Metric
    ) -> Iterator[str]:
        """Yields the SUBJECTs with anything under this rate. Others would only pad a group."""
        if metric is Metric.FTE:
            yield from progress.panel.failed_to_enrol
            yield from progress.panel.seat_of.keys() & self._evaluation.enrolments.enrolled
            return
        for subject, block in (each for setting in settings for each in setting.blocks.items()):
            readings = map(progress.rules.read, set(block.trials))
            if any(r.result if metric in _COUNT_ERRORS else r.conclusive for r in readings):
                yield subject

    def _groups(self, quota: Quota, people: Iterable[str]) -> Groups[str]:
        members: dict[str, set[str]] = defaultdict(set, {group: set() for group in quota.groups})
        for person in sorted(people):
            members[quota.group_of(self.details.get(person, {}))].add(person)
        return {group: frozenset(each) for group, each in members.items() if each}


def _matrix(groups: Groups[str], pairs: _Pairs) -> Iterator[Across]:
    """Yields the cells that single nobody out, and none if those that are left over would."""
    group_of = {person: name for name, people in groups.items() for person in people}
    cells: dict[tuple[str | None, str | None], _Pairs] = defaultdict(dict)
    for (reference, probe), count in pairs.items():
        cells[group_of.get(reference), group_of.get(probe)][reference, probe] = count
    shown = [key for key in product(groups, groups) if _hides_people(cells[key])]
    rest = [pair for key in cells.keys() - shown for pair in cells[key]]
    for key in shown if not rest or _hides_people(rest) else ():
        errors, tries = map(sum, zip(*cells[key].values(), strict=True))
        yield Across(*key, Rate(Metric.FMR, errors, tries, errors / tries))


def _hides_people(pairs: Collection[tuple[str, str]]) -> bool:
    """Whether these pairs have enough people, and more than one on each side."""
    references, probes = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
    return len(references | probes) >= MIN_GROUP and min(len(references), len(probes)) > 1
