"""A TEST's rates, and what they make of its criteria. Technology TESTs share the latter."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import chain
from math import ceil
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from biorig.method.profile.kinds import Phase
from biorig.method.profile.scenario_test import Criterion, Test
from biorig.method.state.counts import COUNTED_AS, OF_TRIALS, count, count_one, most_in_favour
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.progress import SettingProgress, TestProgress
from biorig.method.state.trial import Trial, TrialRules
from biorig.method.status import Overall, Rate, Rule, Term
from biorig.method.verdict.intervals import procedure_of
from biorig.method.vocabulary import OF_PAIRS, Metric, Verdict
from biorig.stats import bounds, intervals
from biorig.stats.arrays import Floats
from biorig.stats.bounds import Counts

TOO_FEW_FOR_BOUND = "too_few_for_bound"

_Share = TypeVar("_Share", Fraction, float, Floats)


class RunningCounts:
    """One rate's errors and tries for each person or pair, kept up block by block.

    A verdict is given after each ATTEMPT, and must not count every TRIAL again for it.
    """

    def __init__(
        self,
        metric: Metric,
        rules: TrialRules,
        person: Mapping[str, str],
        claimed: frozenset[str] | None,  # the only people whom a pair may claim
    ) -> None:
        self.counts = Counts(metric in OF_PAIRS)
        self._of_trial = cache(partial(count_one, metric, rules))
        self._person, self._claimed = person, claimed
        self._entered: dict[tuple[str, str], tuple[list[Trial], list[str]]] = {}

    def enter(self, setting: SettingProgress, subject: str, with_exploration: bool) -> None:
        """Counts a block, in place of what was entered for it before."""
        block, key = setting.block(subject), (setting.setting.id, subject)
        explored = setting.explored.blocks.get(subject) if with_exploration else None
        trials = block.trials + explored.in_rates if explored else block.trials
        if (entered := self._entered.get(key, ([], []))) != (trials, block.claims):
            self._add(subject, *entered, -1)
            self._add(subject, trials, block.claims, 1)
            self._entered[key] = trials.copy(), block.claims.copy()

    def _add(self, subject: str, trials: Sequence[Trial], claims: Sequence[str], sign: int) -> None:
        who, add = self._person[subject], self.counts.add
        if self.counts.of_pairs:
            for claim, (errors, tries) in zip(claims, map(self._of_trial, trials), strict=True):
                if self._claimed is None or self._person[claim] in self._claimed:
                    add(who, self._person[claim], sign * errors, sign * tries)
        else:
            for trial, times in Counter(trials).items():
                errors, tries = self._of_trial(trial)
                add(who, who, sign * times * errors, sign * times * tries)


# By what they count, in which SETTINGs, of whom, whether as recorded, and whether with exploration.
_Kept = dict[tuple[Metric, tuple[str, ...], frozenset[str] | None, bool, bool], RunningCounts]
# Those that a verdict needs. They are kept beside the state, on which reading leaves no mark.
_KEPT: WeakKeyDictionary[TestProgress, _Kept] = WeakKeyDictionary()


def pools(evaluation: EvaluationState, progress: TestProgress) -> dict[str | None, "Pool"]:
    """Returns the pools of a TEST's rates.

    Attacks have one for each SETTING, so that weak species dilute no strong one.
    """
    settings = progress.settings
    if progress.test.kind.is_attack:
        mated: list[Pool] = []
        return {
            name: Pool(evaluation, progress, [setting], mated=mated)
            for name, setting in settings.items()
        }
    return {None: Pool(evaluation, progress, list(settings.values()))}


def measure(
    evaluation: EvaluationState, test: Test, pools: dict[str | None, "Pool"], with_intervals: bool
) -> list[Rate]:
    """Returns everybody's rate for each metric, criterion and pool."""
    return [
        pool.rate(metric, criterion, setting, with_intervals)
        for metric in test.kind.metrics
        if test.kind.measures(metric, evaluation.created.traits.flags_attacks)
        for criterion in _criteria(test, metric)
        for setting, pool in pools.items()
    ]


def _criteria(test: Test, metric: Metric) -> Sequence[Criterion | None]:
    return [each for each in test.criteria if each.metric is metric and not each.each] or (None,)


def generalised(metric: Metric, rate: _Share, fte: _Share | int = 0) -> _Share:
    """Returns GFRR or GFAR from the FRR or FAR. These take in those who could not enrol."""
    return (1 - fte) * rate + (fte if metric is Metric.GFRR else 0)


@dataclass
class Pool:
    """The TRIALs that a rate is taken over: of some SETTINGs, and perhaps of some people.

    A non-mated TRIAL is theirs if both its people are among them.
    """

    evaluation: EvaluationState
    progress: TestProgress
    settings: Sequence[SettingProgress]
    people: frozenset[str] | None = None
    mated: list["Pool"] = field(default_factory=list)  # filled at need; a TEST's species share it
    with_exploration: bool = True
    _running: _Kept = field(default_factory=dict, init=False)
    _intervals: dict[tuple[Metric, intervals.Procedure], intervals.Found] = field(
        default_factory=dict, init=False
    )

    def rate(
        self, metric: Metric, criterion: Criterion | None, setting: str | None, interval: bool
    ) -> Rate:
        rate = Rate(metric, *self._count(metric), None, setting)
        if criterion:
            rate = with_criterion(rate, criterion)
        if (value := self._value(metric)) is None:
            return rate
        if criterion and criterion.confidence:
            rate = self._with_bound(rate, criterion, criterion.confidence)
        rate = replace(
            rate,
            value=float(value),
            terms=self._terms(metric, interval),
            broken=bool(criterion and criterion.is_broken_by(value, rate.bound)),
        )
        return self._with_interval(rate, criterion) if interval else rate

    @cached_property
    def missing(self) -> int:
        """How many TRIALs have yet to give a conclusive result."""
        return sum(setting.missing for setting in self.settings)

    def at_best(self, metric: Metric) -> Fraction:
        """Returns the rate if every missing TRIAL is made in the TOE's favour."""
        errors, tries = self._count(metric)
        if metric is not Metric.FTE:
            # The ATTEMPTs of a TRIAL that waits for an OPERATOR are counted already.
            made = 0 if metric in OF_TRIALS else sum(s.tally.pending for s in self.settings)
            tries += (self.missing - made) * most_in_favour(metric, self.progress.test)
        elif self.missing:  # every seat enrols
            seats = max(len(self.progress.panel.seat_of), self.progress.test.min_subjects)
            tries = errors + seats
        value = Fraction(errors, tries or 1)
        if metric is Metric.RIAPAR:
            return value + max((pool.at_best(Metric.FRR) for pool in self._mated), default=0)
        if metric is Metric.GFRR:
            return 1 - (1 - self.at_best(Metric.FTE)) * (1 - value)
        return value * (1 - (self._value(Metric.FTE) or 0)) if metric is Metric.GFAR else value

    def _count(self, metric: Metric) -> bounds.Count:
        if self.people is not None:
            counts = self.by_unit(metric)
            return counts.errors, counts.tries
        if metric is Metric.FTE:
            failed, enrolled = self._enrolments
            return len(failed), len(failed) + len(enrolled)
        return count(metric, self.progress.rules, self._trial_counts)

    def _value(self, metric: Metric) -> Fraction | None:
        errors, tries = self._count(metric)
        if not tries:
            return None
        value = Fraction(errors, tries)
        if metric is Metric.RIAPAR:  # only once its FRR is final
            frrs = [None if pool.missing else pool._value(Metric.FRR) for pool in self._mated]
            return value + max(filter(None, frrs), default=0) if frrs and None not in frrs else None
        if metric in (Metric.GFRR, Metric.GFAR):
            if self.progress.lacks_enrolments:
                return None
            return generalised(metric, value, self._value(Metric.FTE) or Fraction())
        return value

    def _terms(self, metric: Metric, interval: bool) -> list[Term]:
        """Returns the two rates that a measured one is made of, or none if it is a plain share."""
        if metric not in COUNTED_AS:
            return []
        pool, other = self, Metric.FTE
        if metric is Metric.RIAPAR:
            pool, other = max(self._mated, key=lambda p: p._value(Metric.FRR) or 0), Metric.FRR
        return [self._term(COUNTED_AS[metric], interval), pool._term(other, interval)]

    def _term(self, metric: Metric, interval: bool) -> Term:
        test = self.progress.test
        term = Term(metric, *self._count(metric), test.id)
        if not interval:
            return term
        judged = (each for each in _criteria(test, metric) if each and each.confidence)
        own = self.rate(metric, next(judged, None), None, interval)
        return replace(
            term,
            interval=own.interval,
            interval_basis=own.interval_basis,
            confidence=own.confidence,
            bound=own.bound,
            method=own.method,
        )

    def _with_bound(self, rate: Rate, criterion: Criterion, confidence: float) -> Rate:
        counts, method = self.by_unit(rate.metric, keep=True), criterion.method
        # An error can narrow a bound, by adding a person or by making people more alike.
        planned = self._planned.by_unit(rate.metric, keep=True) if self._planned else counts
        mated = self._mated if rate.metric is Metric.RIAPAR else []
        frrs = [pool.by_unit(Metric.FRR, keep=True) for pool in mated]

        def upper(each: bounds.Counts) -> float:
            return bounds.upper_bound(each, confidence, method, criterion.seed) or 0.0

        def flawless(each: bounds.Counts) -> float:
            return bounds.flawless_bound(each.size, each.tries, confidence, method)

        frr, flawless_frr = (max(map(bound, frrs), default=0.0) for bound in (upper, flawless))
        bound, least = max(upper(counts), upper(planned)) + frr, flawless(planned) + flawless_frr
        needed, is_short = None, not planned.size or any(each.is_short for each in self.settings)
        if bound > criterion.at_most and not is_short:
            if least > criterion.at_most:
                # RIAPAR's FRR may take half of the ceiling. Beyond that it gets more people too.
                room = criterion.at_most - min(flawless_frr, criterion.at_most / 2)
                tries = planned.tries / planned.size
                units = bounds.flawless_units(room, tries, confidence, method)
                needed = units and self._people_with_top_ups(planned, units)
            elif method == "cautious":
                units = bounds.units_needed(counts, criterion.at_most - frr, confidence)
                needed = units and self._people_from_the_start(counts, units)
        return replace(rate, bound=bound, flawless_bound=least, people_needed=needed)

    @cached_property
    def _planned(self) -> "Pool | None":
        """The same pool without what exploration adds, or None where there was none."""
        is_explored = any(each.explored.blocks for each in self.settings)
        return replace(self, with_exploration=False) if is_explored else None

    def _people_with_top_ups(self, counts: bounds.Counts, units: int) -> int:
        """Returns how many people give that many units. A newcomer claims only the first seats."""
        if not counts.of_pairs:
            return units
        pairs = self.progress.pairs
        each = (min(pairs.each, pairs.people) or 1) * self._share_of_seats
        return len(counts.of_people()) + ceil((units - counts.size) / each)

    def _people_from_the_start(self, counts: bounds.Counts, units: int) -> int:
        if not counts.of_pairs:
            return units
        each = self.progress.pairs.each * self._share_of_seats
        return ceil(max(bounds.people_for_pairs(units), units / each))

    @property
    def _share_of_seats(self) -> float:
        seats = self.progress.panel.seat_of
        return max(len(list(self._among(seats))), 1) / max(len(seats), 1)

    def _with_interval(self, rate: Rate, criterion: Criterion | None) -> Rate:
        if rate.metric is Metric.RIAPAR:  # a sum, which is no share of anything
            return rate
        test = self.progress.test.id
        procedure = procedure_of([self.evaluation.profile], test, rate.metric, criterion)
        if not rate.terms:
            found = self._interval(rate.metric, procedure)
            return replace(rate, interval=(*found.interval,), interval_basis=found.basis)
        terms = [term for term in rate.terms if term.total]
        parts = [self._interval(term.metric, procedure) for term in terms]
        low, high = intervals.propagated(
            partial(generalised, rate.metric),
            [term.count / term.total for term in terms],
            [part.interval for part in parts],
        )
        basis = replace(parts[0].basis, over_presentations=None)
        return replace(rate, interval=(max(low, 0.0), min(high, 1.0)), interval_basis=basis)

    def _interval(self, metric: Metric, procedure: intervals.Procedure) -> intervals.Found:
        """Returns the interval of a plain rate that is measured."""
        if (metric, procedure) not in self._intervals:
            found = intervals.find(self.by_unit(metric), procedure)
            assert found
            self._intervals[metric, procedure] = found
        return self._intervals[metric, procedure]

    def by_unit(self, metric: Metric, keep: bool = False) -> bounds.Counts:
        """Returns a rate's counts by person or pair.

        One person's results hang together, over all their fingers too.
        """
        person, (failed, enrolled) = self.evaluation.roster.person, self._enrolments
        if metric is Metric.FTE:
            counts = bounds.Counts(of_pairs=False)
            for subject in failed | enrolled:
                counts.add(person[subject], person[subject], subject in failed, 1)
            return counts
        counts = self._counts_by_unit(COUNTED_AS.get(metric, metric), keep).counts
        if metric is not Metric.GFRR or not failed:
            return counts
        missed = self.progress.test.min_trials * len(self.settings)
        with_failed = bounds.Counts(of_pairs=False)
        for (who,), own in counts.units.items():
            with_failed.add(who, who, *own)
        for subject in failed:
            with_failed.add(person[subject], person[subject], missed, missed)
        return with_failed

    def _counts_by_unit(self, metric: Metric, keep: bool) -> RunningCounts:
        progress, person = self.progress, self.evaluation.roster.person
        kept = _KEPT.setdefault(progress.original or progress, {})
        settings = tuple(each.setting.id for each in self.settings)
        key = metric, settings, self.people, not progress.original, self.with_exploration
        known = kept if keep or key in kept else self._running
        if key not in known:
            known[key] = RunningCounts(metric, progress.rules, person, self.people)
        running = known[key]
        for setting in self.settings:
            for subject in self._among(chain(setting.blocks, setting.explored.blocks)):
                running.enter(setting, subject, self.with_exploration)
        return running

    @cached_property
    def _trial_counts(self) -> Counter[Trial]:
        trial_counts: Counter[Trial] = Counter()
        for setting in self.settings:
            trial_counts.update(setting.trial_counts)
            trial_counts.update(setting.explored.trial_counts if self.with_exploration else ())
        return trial_counts

    @cached_property
    def _enrolments(self) -> tuple[set[str], set[str]]:
        """This TEST's SUBJECTs who could not enrol, and those who could."""
        if self.progress.lacks_enrolments:
            return set(), set()
        panel = self.progress.panel
        enrolled = panel.seat_of.keys() & self.evaluation.enrolments.enrolled
        return set(self._among(panel.failed_to_enrol)), set(self._among(enrolled))

    @property
    def _mated(self) -> list["Pool"]:
        """The pools of the mated TESTs, whose highest FRR RIAPAR adds."""
        if not self.mated:
            self.mated += (
                Pool(self.evaluation, progress, list(progress.settings.values()))
                for progress in self.evaluation.tests.values()
                if progress.test.gives_frr
            )
        return self.mated

    def _among(self, subjects: Iterable[str]) -> Iterator[str]:
        if self.people is None:
            return iter(subjects)
        person = self.evaluation.roster.person
        return (subject for subject in subjects if person[subject] in self.people)


class Finding(NamedTuple):
    """A reason why a TEST is not decided for the TOE."""

    rule: Rule
    is_against_toe: bool  # otherwise the TEST is INCONCLUSIVE


def decide(findings: Iterator[Finding], phase: Phase, all_met: str) -> tuple[Verdict, Rule]:
    """Returns the verdict by the first finding. With none, it is for the TOE."""
    if finding := next(findings, None):
        return phase.against_toe if finding.is_against_toe else Verdict.INCONCLUSIVE, finding.rule
    return phase.for_toe, Rule("within_limits", all_met)


def with_criterion(rate: Rate, criterion: Criterion) -> Rate:
    method = criterion.method if criterion.confidence else None
    return replace(rate, at_most=criterion.at_most, confidence=criterion.confidence, method=method)


def above_ceiling(rate: Rate) -> Finding:
    reason = f"{rate.name} is {rate.in_words}, above the criterion of {rate.ceiling}"
    return Finding(Rule("criterion", reason), True)


def worst_first(rate: Rate) -> tuple[bool, float]:
    """Orders rates so that a reason names the worst species, or everybody, or the worst group."""
    return bool(rate.group), -(rate.value or 0) if rate.group or rate.setting else 0


def with_overall(of_groups: Sequence[Rate], criterion: Criterion) -> list[Rate]:
    """Returns the rates of one criterion's groups, each held to its `times_overall`, if any."""
    if not criterion.times_overall:
        return list(of_groups)
    errors, tries = sum(r.count for r in of_groups), sum(r.total for r in of_groups)
    overall = Overall(errors, tries, criterion.times_overall)
    held = (replace(rate, overall=overall) for rate in of_groups)
    return [replace(rate, broken=rate.broken or rate.is_above_overall) for rate in held]


def above_overall(rates: list[Rate]) -> Iterator[Finding]:
    """Yields for each group that is too far above the overall rate. It is for a complete TEST."""
    for rate in (each for each in rates if each.is_above_overall):
        measured = replace(rate, bound=None).in_words
        reason = f"{rate.name} is {measured}, above the criterion of {rate.allowed}"
        yield Finding(Rule("criterion", reason), True)


def not_measured(rates: list[Rate]) -> Iterator[Finding]:
    for rate in rates:
        if rate.at_most is not None and rate.value is None:
            reason = f"{rate.name} has a criterion and was not measured"
            yield Finding(Rule("not_measured", reason), False)


def has_too_few_people(rate: Rate) -> bool:
    """Whether a TOE without any error would break this bound with the same people."""
    return rate.at_most is not None and (rate.flawless_bound or 0) > rate.at_most


def bounds_broken(rates: list[Rate]) -> Iterator[Finding]:
    """Yields a finding for each broken bound, the gravest first.

    It is for a complete TEST whose rates are within their ceilings.
    """
    broken = [rate for rate in rates if rate.broken]
    enough = [rate for rate in broken if not has_too_few_people(rate)]
    # A scheme fails a product on its bound. Ours only says that the claim is not shown.
    yield from (above_ceiling(rate) for rate in enough if rate.method != "cautious")
    for rate in filter(has_too_few_people, broken):
        reason = (
            f"{rate.name} is {rate.in_words}: these are too few people to show {rate.ceiling}, "
            f"even without an error{_needed(rate, 'it takes')}"
        )
        yield Finding(Rule(TOO_FEW_FOR_BOUND, reason), False)
    for rate in enough:
        reason = (
            f"{rate.name} is {rate.in_words}, which does not show that it is within "
            f"{rate.ceiling}{_needed(rate, 'at this rate it would have taken about')}"
        )
        yield Finding(Rule("not_shown", reason), False)


def _needed(rate: Rate, words: str) -> str:
    if rate.people_needed is None:
        return "; no number of people would do"
    also = ", here and in the mated TESTs" if rate.metric is Metric.RIAPAR else ""
    return f"; {words} {rate.people_needed:,} people{' of that group' * bool(rate.group)}{also}"
