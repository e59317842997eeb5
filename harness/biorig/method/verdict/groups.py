"""Criteria that hold for each group: the groups' rates, and the people that a group lacks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import ceil
from typing import NamedTuple

from biorig.method.profile.grouping import least_people
from biorig.method.profile.scenario_test import Criterion
from biorig.method.state.counts import most_in_favour
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.status import Rate, Rule
from biorig.method.verdict.rates import Pool, with_overall
from biorig.method.vocabulary import OF_PAIRS, Metric, counted
from biorig.stats.bounds import Count, Counts


class Group(NamedTuple):
    """A group that a TEST judges."""

    column: str
    name: str
    people: frozenset[str]
    least: int  # people


def groups_of(evaluation: EvaluationState, progress: TestProgress) -> Iterator[Group]:
    """Yields each group that any of a TEST's criteria judges."""
    of_each = (_groups(evaluation, progress, each) for each in progress.test.by_group)
    yield from dict.fromkeys(group for groups in of_each for group in groups)


def _groups(
    evaluation: EvaluationState, progress: TestProgress, criterion: Criterion
) -> Iterator[Group]:
    quota = evaluation.profile.quota_of(criterion.each or "")
    least = least_people(quota, progress.test.min_people)
    for name in quota.groups:
        yield Group(quota.column, name, evaluation.roster.in_group(quota.column, name), least)


@dataclass
class Supposed:
    """What is taken at worst of a TEST's groups, beyond its doubtful TRIALs."""

    # By SETTING: a group's TRIALs beyond its plan, which were not made. Below 0, those that it is
    # short of, which went against the TOE.
    excess: Mapping[tuple[str, Group], int] = field(default_factory=dict)
    evening_out: frozenset[str] = frozenset()  # people whose errors help no other group


@dataclass(kw_only=True)
class GroupPool(Pool):
    """The TRIALs of one group."""

    group: Group
    surplus: int = 0  # at worst: so many of its TRIALs in the TOE's favour were not made
    lost: int = 0  # and so many more were, and went against the TOE

    def __post_init__(self) -> None:
        self.people = self.group.people

    @cached_property
    def missing(self) -> int:
        """How many TRIALs it may yet get: any that the TEST lacks, and its missing people's."""
        lacking = (self.group.least - len(self.served(each)) for each in self.settings)
        own = sum(max(people, 0) for people in lacking) * self.progress.test.min_trials
        return own + sum(setting.missing for setting in self.settings)

    def served(self, setting: SettingProgress) -> set[str]:
        return {self.evaluation.roster.person[s] for s in self._among(setting.served)}

    def at_best(self, metric: Metric) -> Fraction:
        if metric is not Metric.FTE:
            return super().at_best(metric)
        errors, tries = self._count(metric)
        return Fraction(errors, tries + ceil(self.missing / self.progress.test.min_trials) or 1)

    def by_unit(self, metric: Metric, keep: bool = True) -> Counts:
        counts = super().by_unit(metric, keep)
        if not (self.surplus or self.lost):
            return counts
        test = self.progress.test
        each = test.min_trials * len(self.settings)
        if metric is Metric.FTE:
            return _as_planned(counts, ceil(self.surplus / each), ceil(self.lost / each), 1)
        tries = most_in_favour(metric, test)
        return _as_planned(counts, self.surplus * tries, self.lost, 1 if counts.of_pairs else each)


def _as_planned(counts: Counts, spare: int, lost: int, tries_each: int) -> Counts:
    """Returns counts without `spare` tries that had no error, and with `lost` more that all err."""
    found = Counts(counts.of_pairs)
    for unit, (errors, tries) in sorted(counts.units.items(), key=lambda each: each[::-1]):
        taken = min(spare, tries - errors)
        found.add(unit[0], unit[-1], errors, tries - taken)
        spare -= taken
    for made in range(0, lost, tries_each):
        who, errors = f"absent {made}", min(tries_each, lost - made)
        found.add(who, f"{who}'s claim" if counts.of_pairs else who, errors, errors)
    return found


def measure(
    pools: Mapping[str | None, Pool], with_intervals: bool, supposed: Supposed | None
) -> Iterator[tuple[Rate, GroupPool]]:
    """Yields a rate for each criterion by group, each of a TEST's pools and each group."""
    for setting, whole in pools.items():
        for criterion in whole.progress.test.by_group:
            groups = _groups(whole.evaluation, whole.progress, criterion)
            own = [_pool(whole, group, supposed or Supposed()) for group in groups]
            rates = [
                replace(
                    pool.rate(criterion.metric, criterion, setting, with_intervals),
                    column=pool.group.column,
                    group=pool.group.name,
                )
                for pool in own
            ]
            if supposed and criterion.times_overall:
                rates = list(_against_the_rest_at_best(rates, own, criterion, supposed))
            else:
                rates = with_overall(rates, criterion)
            yield from zip(rates, own, strict=True)


def _pool(whole: Pool, group: Group, supposed: Supposed) -> GroupPool:
    excesses = [supposed.excess.get((each.setting.id, group), 0) for each in whole.settings]
    surplus, lost = sum(n for n in excesses if n > 0), -sum(n for n in excesses if n < 0)
    where = whole.evaluation, whole.progress, whole.settings
    return GroupPool(*where, group=group, surplus=surplus, lost=lost)


def _against_the_rest_at_best(
    worst: list[Rate], pools: list[GroupPool], criterion: Criterion, supposed: Supposed
) -> Iterator[Rate]:
    """Holds each group at worst to the overall rate, which the others' errors would only raise."""
    best = [_at_best(pool, criterion.metric, supposed) for pool in pools]
    for at, rate in enumerate(worst):
        rest = (Rate(rate.metric, *count, None) for count in (*best[:at], *best[at + 1 :]))
        yield with_overall([rate, *rest], criterion)[0]


def _at_best(worst: GroupPool, metric: Metric, supposed: Supposed) -> Count:
    recorded = worst.progress.original or worst.progress
    settings = [recorded.settings[each.setting.id] for each in worst.settings]
    counts = GroupPool(worst.evaluation, recorded, settings, group=worst.group).by_unit(metric)
    erring = counts.erring.items()
    errors = sum(own for unit, (own, _) in erring if supposed.evening_out.isdisjoint(unit))
    return errors, max(counts.tries, worst.by_unit(metric).tries)


def people_in(pool: GroupPool, metric: Metric, setting: SettingProgress) -> int:
    """Returns how many of a group count towards its least size, in one SETTING."""
    served = len(pool.served(setting))
    return min(served, len(pool.by_unit(metric).of_people())) if metric in OF_PAIRS else served


def shortfalls(
    evaluation: EvaluationState, progress: TestProgress, measured: list[tuple[Rate, GroupPool]]
) -> Iterator[Rule]:
    """Yields for each group that is too small, and each column in which someone has no group."""
    for rate, pool in measured:
        for setting in pool.settings:
            if (people := people_in(pool, rate.metric, setting)) < pool.group.least:
                gave = f"gave SETTING {setting.setting.id} a conclusive TRIAL"
                gave += " with another of the group" * (rate.metric in OF_PAIRS)
                reason = (
                    f"{counted(people, 'person', 'people')} of {rate.who} {gave}, "
                    f"and a group needs {pool.group.least}"
                )
                yield Rule("min_group", reason)
    roster = evaluation.roster
    for column in dict.fromkeys(pool.group.column for _, pool in measured):
        called = {roster.person[s] for s in (*progress.served, *progress.panel.failed_to_enrol)}
        if ungrouped := called.difference(*roster.groups.get(column, {}).values()):
            people_ = counted(len(ungrouped), "person has", "people have")
            yield Rule("no_group", f"{people_} results and no group by {column}")
