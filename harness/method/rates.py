"""A TEST's rates, and whether they break its criteria."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from harness.method.definition import Criterion, Test
from harness.method.evaluation import Evaluation
from harness.method.progress import SettingProgress, TestProgress
from harness.method.status import Rate
from harness.method.tally import Tally
from harness.method.trial import Trial
from harness.method.words import MEASURABLE, NEEDS_PAD_RESULT, OF_PAIRS, Metric, Presentation
from harness.stats import bounds

CONFIDENCE = 0.95  # of the two-sided intervals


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

    def rate(
        self, metric: Metric, criterion: Criterion | None, setting: str | None, interval: bool
    ) -> Rate:
        count, total = self._fte if metric is Metric.FTE else _counts(metric, self._tally)
        rate = Rate(metric, count, total, None, setting)
        if criterion:
            rate = replace(rate, at_most=criterion.at_most, confidence=criterion.confidence)
        if (value := self._value(metric)) is None:
            return rate
        rate = replace(
            rate, value=float(value), interval=self._interval(metric) if interval else None
        )
        if not criterion:
            return rate
        bound = self._bound(metric, criterion) if criterion.confidence else None
        return replace(rate, bound=bound, broken=criterion.is_broken_by(value, bound))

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
        bound = bounds.upper_bound(self._by_unit(metric), *how) or 0.0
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

    def _by_unit(self, metric: Metric) -> bounds.Counts:
        """One person's results hang together, over all their fingers too."""
        person, test = self._evaluation.roster.person, self._progress.test
        units: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0])
        failed, enrolled = self._enrolments
        found: list[tuple[str, str, tuple[int, int]]] = []
        if metric is Metric.FTE:
            found += [(person[s], "", (s in failed, 1)) for s in failed | enrolled]
        else:
            found += [(*pair, _counts(metric, tally)) for pair, tally in self._tallies.items()]
        if metric is Metric.GFRR:
            missed = test.min_trials * len(self._settings)
            found += [(person[subject], "", (missed, missed)) for subject in failed]
        for who, claimed, (count, total) in found:
            unit = units[who, claimed if metric in OF_PAIRS else ""]
            unit[:] = unit[0] + count, unit[1] + total
        if metric in OF_PAIRS:
            return bounds.by_pair({pair: (count, total) for pair, (count, total) in units.items()})
        return bounds.by_person((count, total) for count, total in units.values())

    @cached_property
    def _tally(self) -> Tally:
        if self._people is None:
            return Tally.total(setting.tally for setting in self._settings)
        return Tally.total(self._tallies.values())

    @cached_property
    def _tallies(self) -> dict[tuple[str, str], Tally]:
        """By the person who presented, and the other person whom they claimed to be."""
        person = self._evaluation.roster.person
        kinds: dict[tuple[str, str], Counter[Trial]] = defaultdict(Counter)
        for setting in self._settings:
            for subject in self._among(setting.blocks):
                block = setting.blocks[subject]
                if not block.claims:
                    kinds[person[subject], ""].update(block.trials)
                for claim, trial in zip(block.claims, block.trials, strict=False):
                    kinds[person[subject], person[claim]][trial] += 1
        return {pair: Tally.of(self._progress.rules, each) for pair, each in kinds.items()}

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
