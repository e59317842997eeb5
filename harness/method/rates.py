"""A TEST's rates, and whether they break its criteria."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from weakref import WeakKeyDictionary

from harness.method.definition import Criterion, Test
from harness.method.evaluation import Evaluation
from harness.method.ledger import Ledger
from harness.method.progress import SettingProgress, TestProgress
from harness.method.status import Rate
from harness.method.tally import Tally
from harness.method.trial import Trial
from harness.method.words import MEASURABLE, NEEDS_PAD_RESULT, OF_PAIRS, Metric, Presentation
from harness.stats import bounds

CONFIDENCE = 0.95  # of the two-sided intervals

_Ledgers = dict[tuple[Metric, tuple[str, ...]], Ledger]  # by what they count, and in which SETTINGs
# Those that a bound was asked of. They are kept beside the state, on which reading leaves no mark.
_KEPT: WeakKeyDictionary[TestProgress, _Ledgers] = WeakKeyDictionary()
_COUNTED_AS = {Metric.GFRR: Metric.FRR, Metric.GFAR: Metric.FAR, Metric.RIAPAR: Metric.IAPAR}


def rates(evaluation: Evaluation, progress: TestProgress, intervals: bool = False) -> list[Rate]:
    """One for each metric, criterion and, in Phase 3, SETTING."""
    test, settings = progress.test, progress.settings
    groups: dict[str | None, list[SettingProgress]] = {None: list(settings.values())}
    if test.phase == 3:  # weak species must not dilute a strong one
        groups = {name: [setting] for name, setting in settings.items()}
    pools = {name: Pool(evaluation, progress, group) for name, group in groups.items()}
    return [
        pool.rate(metric, criterion, setting, intervals)
        for metric in MEASURABLE[test.kind]
        if evaluation.created.traits.flags_attacks or metric not in NEEDS_PAD_RESULT
        for criterion in _criteria(test, metric)
        for setting, pool in pools.items()
    ]


def _criteria(test: Test, metric: Metric) -> Sequence[Criterion | None]:
    return [each for each in test.criteria if each.metric is metric] or (None,)


class Pool:
    """The TRIALs that a rate is taken over: of some SETTINGs, and perhaps of some people."""

    def __init__(
        self,
        evaluation: Evaluation,
        progress: TestProgress,
        settings: Sequence[SettingProgress],
        people: frozenset[str] | None = None,
    ) -> None:
        self._evaluation = evaluation
        self._progress = progress
        self._settings = settings
        self._people = people
        self._ledgers: _Ledgers = {}

    def rate(
        self, metric: Metric, criterion: Criterion | None, setting: str | None, interval: bool
    ) -> Rate:
        count, total = self._fte if metric is Metric.FTE else _counts(metric, self._tally)
        rate = Rate(metric, count, total, None, setting)
        if criterion:
            rate = replace(rate, at_most=criterion.at_most, confidence=criterion.confidence)
        if (value := self._value(metric)) is None:
            return rate
        bound = self._bound(metric, criterion) if criterion and criterion.confidence else None
        return replace(
            rate,
            value=float(value),
            interval=self._interval(metric) if interval else None,
            bound=bound,
            broken=bool(criterion and criterion.is_broken_by(value, bound)),
        )

    def _value(self, metric: Metric) -> Fraction | None:
        count, total = self._fte if metric is Metric.FTE else _counts(metric, self._tally)
        if not total:
            return None
        value = Fraction(count, total)
        if metric is Metric.RIAPAR:
            frrs = [pool._value(Metric.FRR) for pool in self._mated]
            return value + max(filter(None, frrs), default=0) if frrs and None not in frrs else None
        if metric in (Metric.GFRR, Metric.GFAR):  # these take in those who could not enrol
            fte = self._value(Metric.FTE) or Fraction()
            return (1 - fte) * value + (fte if metric is Metric.GFRR else 0)
        return value

    def _bound(self, metric: Metric, criterion: Criterion) -> float:
        assert criterion.confidence
        how = criterion.confidence, criterion.method, criterion.seed
        bound = bounds.upper_bound(self._by_unit(metric, keep=True), *how) or 0.0
        if metric is Metric.RIAPAR:
            bound += max(pool._bound(Metric.FRR, criterion) for pool in self._mated)
        return bound

    def _interval(self, metric: Metric) -> tuple[float, float]:
        low, high = bounds.interval(self._by_unit(metric), CONFIDENCE) or (0.0, 1.0)
        if metric is Metric.RIAPAR:
            lows, highs = zip(*(pool._interval(Metric.FRR) for pool in self._mated), strict=True)
            return low + max(lows), high + max(highs)
        if metric is Metric.GFAR:
            low *= 1 - self._interval(Metric.FTE)[1]
        return low, high

    def _by_unit(self, metric: Metric, keep: bool = False) -> bounds.Counts:
        """One person's results hang together, over all their fingers too."""
        person, (failed, enrolled) = self._evaluation.roster.person, self._enrolments
        if metric is Metric.FTE:
            counts = bounds.Counts(of_pairs=False)
            for subject in failed | enrolled:
                counts.add(person[subject], person[subject], subject in failed, 1)
            return counts
        counts = self._ledger(_COUNTED_AS.get(metric, metric), keep).counts
        if metric is not Metric.GFRR or not failed:
            return counts
        missed = self._progress.test.min_trials * len(self._settings)
        with_failed = bounds.Counts(of_pairs=False)
        for who, count in (
            *((who, count) for (who,), count in counts.units.items()),
            *((person[subject], (missed, missed)) for subject in failed),
        ):
            with_failed.add(who, who, *count)
        return with_failed

    def _ledger(self, metric: Metric, keep: bool) -> Ledger:
        progress, person = self._progress, self._evaluation.roster.person
        kept = _KEPT.setdefault(progress, {}) if self._people is None else {}
        key = metric, tuple(each.setting.id for each in self._settings)
        ledgers = kept if keep or key in kept else self._ledgers
        if key not in ledgers:
            count = partial(_counts, metric)
            ledgers[key] = Ledger(progress.rules, count, person, metric in OF_PAIRS)
        ledger = ledgers[key]
        for setting in self._settings:
            for subject in self._among(setting.blocks):
                ledger.enter(subject, setting.blocks[subject])
        return ledger

    @cached_property
    def _tally(self) -> Tally:
        if self._people is None:
            return Tally.total(setting.tally for setting in self._settings)
        kinds: Counter[Trial] = Counter()
        for setting in self._settings:
            for subject in self._among(setting.blocks):
                kinds.update(setting.blocks[subject].trials)
        return Tally.of(self._progress.rules, kinds)

    @cached_property
    def _enrolments(self) -> tuple[set[str], set[str]]:
        """This TEST's SUBJECTs who could not enrol, and those who could."""
        panel = self._progress.panel
        enrolled = panel.seat_of.keys() & self._evaluation.enrolments.rank.keys()
        return set(self._among(panel.failed_to_enrol)), set(self._among(enrolled))

    @property
    def _fte(self) -> tuple[int, int]:
        failed, enrolled = self._enrolments
        return len(failed), len(failed) + len(enrolled)

    @cached_property
    def _mated(self) -> list["Pool"]:
        """RIAPAR adds the highest FRR of these, once all of them are final."""
        tests = self._evaluation.tests.values()
        mated = [p for p in tests if p.test.kind is Presentation.MATED and not p.test.extended]
        if any(not each.is_finished or each.tally.pending for each in mated):
            return []
        return [Pool(self._evaluation, p, list(p.settings.values()), self._people) for p in mated]

    def _among(self, subjects: Iterable[str]) -> Iterator[str]:
        if self._people is None:
            return iter(subjects)
        person = self._evaluation.roster.person
        return (subject for subject in subjects if person[subject] in self._people)


def _counts(metric: Metric, tally: Tally) -> tuple[int, int]:
    decided = tally.accepted + tally.rejected
    match metric:
        case Metric.FRR | Metric.GFRR:
            return tally.non_match + tally.error, tally.trials
        case Metric.FAR | Metric.GFAR | Metric.IAPAR | Metric.RIAPAR:
            return tally.match, tally.conclusive
        case Metric.FNMR:
            return tally.rejected, decided
        case Metric.FMR:
            return tally.accepted, decided
        case Metric.BPCER:
            return tally.flagged, decided
        case Metric.APCER:
            return decided - tally.flagged, decided
        case _:  # FTA, BPNRR and APNRR
            return tally.undecided, decided + tally.undecided
