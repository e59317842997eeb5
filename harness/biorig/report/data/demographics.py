"""Rates by demographic group. No group is small enough to show one person's results."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from biorig.method.profile.quota import Quota, by_person
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.status import Rate
from biorig.method.verdict.rates import Pool
from biorig.method.vocabulary import Metric
from biorig.stats.inequality import Inequality, inequality
from biorig.store.vault import Particulars

MIN_GROUP = 5  # people
THE_REST = "all others"

# These columns are grouped even without a quota. Any other might be a name.
_AGES = Quota(column="age", groups=("0-17", "18-30", "31-50", "51+"))
_WORDS = ("gender", "sex", "skin_tone", "skin tone", "ethnicity")

Groups = dict[str, frozenset[str]]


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

    def __init__(self, evaluation: EvaluationState, who: Mapping[str, Particulars]) -> None:
        self._evaluation, roster = evaluation, evaluation.roster
        people = sorted(roster.begun)
        rows = ((p, who[s].details if s in who else {}) for p in people for s in roster.subjects[p])
        self.details = dict(zip(people, by_person(rows), strict=True))
        quotas = evaluation.profile.quota
        stated = {quota.column.lower() for quota in quotas}
        self.quotas = [*quotas, *(q for q in self._usual() if q.column not in stated)]

    def breakdowns(
        self, progress: TestProgress, metric: Metric, setting: str | None = None
    ) -> Iterator[Breakdown]:
        """Yields a metric's split by each column that has groups."""
        settings = [each for name, each in progress.settings.items() if setting in (None, name)]

        def rate(people: frozenset[str]) -> Rate:
            pool = Pool(self._evaluation, progress, settings, people)
            return pool.rate(metric, None, setting, interval=True)

        shown: list[frozenset[str]] = []
        subjects = self._counted(progress, settings, metric) if self.quotas else ()
        people = {self._evaluation.roster.person[subject] for subject in subjects}
        for quota in self.quotas:
            groups = _large_enough(self._groups(quota, people))
            if len(groups) < 2 or _singles_out(groups.values(), shown, people):
                groups = {}
            shown += groups.values()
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

    def _groups(self, quota: Quota, people: Iterable[str]) -> Groups:
        members: dict[str, set[str]] = defaultdict(set, {group: set() for group in quota.groups})
        for person in sorted(people):
            members[quota.group_of(self.details.get(person, {}))].add(person)
        return {group: frozenset(each) for group, each in members.items() if each}

    def _usual(self) -> Iterator[Quota]:
        people = self.details.values()
        ages = set(map(_AGES.group_of, people))
        if present := tuple(group for group in _AGES.groups if group in ages):
            yield Quota(column=_AGES.column, groups=present)
        for column in _WORDS:
            words = sorted(details[column] for details in people if column in details)
            counts, spelt = Counter(map(str.casefold, words)), {w.casefold(): w for w in words}
            # A rare word could itself point to someone, so it becomes "other".
            common = sorted(spelt[word] for word, n in counts.most_common(20) if n >= MIN_GROUP)
            if common:
                yield Quota.model_construct(column=column, groups=tuple(common))


def _large_enough(groups: Groups) -> Groups:
    """Pools small groups. The pool must be large too, since subtraction would give it."""
    kept, rest = dict(groups), frozenset[str]()
    for name in sorted(groups, key=lambda name: len(groups[name])):
        if len(groups[name]) < MIN_GROUP or 0 < len(rest) < MIN_GROUP:
            rest |= kept.pop(name)
    return kept | {THE_REST: rest} if rest else kept


def _singles_out(
    groups: Iterable[frozenset[str]], shown: Collection[frozenset[str]], everybody: set[str]
) -> bool:
    """Tells whether a group differs by only a few people from one shown, or from its rest."""
    others = [*shown, *(everybody - each for each in shown)]
    return any(0 < len(a ^ b) < MIN_GROUP and (a < b or b < a) for a in groups for b in others)
