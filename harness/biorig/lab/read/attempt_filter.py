"""Which ATTEMPTs a list shows, and finding them in the index without reading their events."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from biorig.lab.core.counted_attempt import CountedAttempt
from biorig.lab.core.loaded import AttemptKey, CachedFold
from biorig.lab.core.pseudonyms import Pseudonyms
from biorig.method.events import Place
from biorig.method.state.counts import COUNTED_AS, count_one
from biorig.method.state.trial import NEW_TRIAL, Trial
from biorig.method.verdict.trial_results import Standing, TrialResults
from biorig.method.vocabulary import Metric, Outcome, Role


class Mark(StrEnum):
    """What sets some ATTEMPTs apart."""

    RULED = "ruled"  # by an OPERATOR
    OVERRULED = "overruled"  # the OPERATOR's ruling differs from the TOE's own answer
    UPHELD = "upheld"
    FALSE_MATCH = "false_match"
    ACCEPTED_UNASKED = "accepted_unasked"


@dataclass(frozen=True)
class Filter:
    test: str | None = None
    setting: str | None = None
    subject: str | None = None  # a whole id or pseudonym
    role: Role | None = None
    outcome: Outcome | None = None
    find: str | None = None  # see `Pseudonyms.search`
    trial_result: Outcome | None = None
    standing: Standing | None = None
    mark: Mark | None = None
    rate: Metric | None = None  # they are in its total
    errors: bool = False  # they are in the count of `rate`, or else of any rate
    among: str | None = None  # the SETTING of the attacks that their TRIAL was interleaved with

    @property
    def metric(self) -> Metric | None:
        return self.rate and COUNTED_AS.get(self.rate, self.rate)

    def is_in_rate(self, attempt: CountedAttempt) -> bool:
        """Whether it passes `rate` and `errors`, which `Candidates` can ask only of its TRIAL."""
        metrics = attempt.errors if self.errors else attempt.tries
        if self.rate:
            return self.metric in metrics
        return bool(metrics) or not self.errors


class Candidates:
    """Finds the ATTEMPTs that pass a filter, but for `Filter.is_in_rate`."""

    def __init__(
        self, fold: CachedFold, results: TrialResults, wanted: Filter, named: bool
    ) -> None:
        self._fold, self._results, self._wanted = fold, results, wanted
        self._subjects = self._found(named)
        is_marked = wanted.mark not in (None, Mark.FALSE_MATCH)
        self._is_of_trials = bool(
            wanted.trial_result or wanted.standing or wanted.among or is_marked
        )
        self._is_of_rates = bool(wanted.rate or wanted.errors)
        self._passing = cache(self._passing_in)
        self._numbers = cache(self._numbers_in)

    def among(self, places: Iterable[int]) -> Iterator[int]:
        """Yields their seqs. `places` are in the index."""
        fold, outcome, withdrawals = self._fold, self._wanted.outcome, self._results.withdrawals
        keys = {number: key for key, number in fold.keys.items() if self._matches(key)}
        seqs, key_of, counts = fold.seqs, fold.key_of, self._counting()
        for at in places if keys else ():
            if (
                (key := keys.get(key_of[at]))
                and (
                    not outcome
                    or outcome is (Outcome.VOID if seqs[at] in withdrawals else key.outcome)
                )
                and (counts is None or counts(key, at))
            ):
                yield seqs[at]

    def _found(self, named: bool) -> set[str] | None:
        wanted, evaluation = self._wanted, self._fold.evaluation
        who, found = self._fold.who if named else {}, None
        if wanted.find:
            found = Pseudonyms(evaluation, who).search(wanted.find)
        if wanted.subject is not None:
            exact = {wanted.subject, *(s for s, row in who.items() if row.id == wanted.subject)}
            found = exact if found is None else exact & found
        return found

    def _matches(self, key: AttemptKey) -> bool:
        wanted = self._wanted
        return (
            # One enrolment serves several TESTs.
            (wanted.test in (None, key.test) or wanted.rate is Metric.FTE)
            and wanted.setting in (None, key.setting)
            and (self._subjects is None or key.subject in self._subjects)
            and wanted.role in (None, key.role)
            and (key.false_match or wanted.mark is not Mark.FALSE_MATCH)
        )

    def _counting(self) -> Callable[[AttemptKey, int], bool] | None:
        """Returns the check of what became of an ATTEMPT, if the filter asks about that."""
        if not (self._is_of_trials or self._is_of_rates):
            return None
        wanted, seqs, trial_of, numbers = (
            self._wanted,
            self._fold.seqs,
            self._fold.trial_of,
            self._numbers,
        )
        may_be_fte = wanted.rate in (None, Metric.FTE) and not self._is_of_trials
        enrolments = {
            seq
            for seq, each in (self._results.enrolments.items() if may_be_fte else ())
            if wanted.test in (None, *each.fte_of) and (each.errors or not wanted.errors)
        }
        of_a_trial = Role.TRIAL

        def counts(key: AttemptKey, at: int) -> bool:
            if key.role is of_a_trial:
                return trial_of[at] in numbers(key[:3])
            if key.role is Role.EXPLORATION:
                return self._passes_explored(seqs[at], Place(*key[:4], trial_of[at], 1))
            return seqs[at] in enrolments

        return counts

    def _passes_explored(self, seq: int, place: Place) -> bool:
        wanted, result = self._wanted, self._results.of_exploration(seq, place)
        marks = {
            Mark.RULED: result.ruling,
            Mark.OVERRULED: self._fold.evaluation.trial(place).is_overruled,
            Mark.UPHELD: result.upheld,
            Mark.ACCEPTED_UNASKED: result.accepted_unasked,
        }
        return (
            not wanted.among
            and wanted.trial_result in (None, result.trial_result)
            and wanted.standing in (None, result.standing)
            and (wanted.mark not in marks or bool(marks[wanted.mark]))
        )

    def _numbers_in(self, key: tuple[str, str, str]) -> Container[int]:
        """Returns the numbers of a block's TRIALs that pass."""
        test, setting, subject = key
        if not (passing := self._passing(test, setting)):
            return ()
        block = self._fold.evaluation.tests[test].settings[setting].block(subject)
        among: Iterable[int] = range(1, len(block.trials) + 2)  # the last may have only VOIDs
        if self._wanted.mark is Mark.UPHELD:
            among = self._results.upheld.get(key, ())
        elif self._wanted.mark is Mark.ACCEPTED_UNASKED:
            among = self._results.unasked.get(key, ())
        elif NEW_TRIAL not in passing and passing.isdisjoint(block.trials):
            return ()
        if species := self._wanted.among:
            interleaved = self._fold.evaluation.tests[test].interleaved
            among = (number for number in among if interleaved.get((subject, number)) == species)
        return {number for number in among if block.trial(number) in passing}

    def _passing_in(self, test: str, setting: str) -> set[Trial]:
        """Returns which of a SETTING's TRIALs pass. Most are alike, so few are asked."""
        wanted, progress = self._wanted, self._fold.evaluation.tests[test]
        rules = progress.rules
        metrics = [m for m in self._results.metrics(test) if wanted.metric in (None, m)]

        def passes(trial: Trial) -> bool:
            reading = rules.read(trial)
            counts = (count_one(each, rules, trial)[0 if wanted.errors else 1] for each in metrics)
            return (
                wanted.trial_result in (None, reading.result)
                and wanted.standing in (None, Standing.of(reading))
                and (wanted.mark is not Mark.RULED or trial.ruling is not None)
                and (wanted.mark is not Mark.OVERRULED or trial.is_overruled)
                and (not self._is_of_rates or any(counts))
            )

        return set(filter(passes, (NEW_TRIAL, *progress.settings[setting].trial_counts)))
