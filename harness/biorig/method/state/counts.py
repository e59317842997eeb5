"""What TRIALs add to the counts that limits are read from, and to each rate."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from biorig.method.profile.scenario_test import Test
from biorig.method.state.trial import Trial, TrialRules
from biorig.method.vocabulary import Metric, Outcome
from biorig.stats.bounds import Count

# These are counted as another, to which something is then added.
COUNTED_AS = {Metric.GFRR: Metric.FRR, Metric.GFAR: Metric.FAR, Metric.RIAPAR: Metric.IAPAR}
OF_TRIALS = (Metric.FRR, Metric.FAR, Metric.IAPAR, *COUNTED_AS)  # the others count ATTEMPTs


def reached(count: int, limit: int | None) -> bool:
    """Whether a limit is reached, which it is at equality (4.2). One that is left out never is."""
    return limit is not None and count >= limit


class Tally(NamedTuple):
    """The counts of some TRIALs."""

    # By their own result, without controls
    match: int
    non_match: int
    error: int
    pending: int  # these have no result until an OPERATOR rules
    adverse: int  # Phase 2: counted as NON_MATCH. Phase 3: successes.
    conclusive: int
    # Controls included
    attempts: int
    false_matches: int

    @property
    def trials(self) -> int:
        return self.match + self.non_match + self.error

    @staticmethod
    def of(rules: TrialRules, trials: Mapping[Trial, int]) -> "Tally":
        """Returns that of `trials`, which says how many there are of each."""
        return _tally(rules, tuple(trials.items()))

    @staticmethod
    def total(tallies: Iterable["Tally"]) -> "Tally":
        return Tally(*map(sum, zip(*tallies, strict=True)))


@lru_cache(1024)  # one verdict asks for each SETTING's several times
def _tally(rules: TrialRules, trials: tuple[tuple[Trial, int], ...]) -> Tally:
    results: Counter[Outcome | None] = Counter()
    pending = adverse = conclusive = attempts = false_matches = 0
    for trial, count in trials:
        attempts += count * trial.made
        false_matches += count * trial.false_matches
        if not trial.is_control:
            reading = rules.read(trial)
            results[reading.result] += count
            pending += count * reading.pending
            adverse += count * reading.adverse
            conclusive += count * reading.conclusive
    by_result = results[Outcome.MATCH], results[Outcome.NON_MATCH], results[Outcome.ERROR]
    return Tally(*by_result, pending, adverse, conclusive, attempts, false_matches)


def count(metric: Metric, rules: TrialRules, trial_counts: Mapping[Trial, int]) -> Count:
    """Returns the errors and the tries of a rate. `trial_counts` counts alike TRIALs."""
    errors = tries = 0
    for trial, times in trial_counts.items():
        own = count_one(metric, rules, trial)
        errors, tries = errors + times * own[0], tries + times * own[1]
    return errors, tries


def count_one(metric: Metric, rules: TrialRules, trial: Trial) -> Count:
    """Returns the errors and the tries that one TRIAL adds.

    A TRIAL that is not conclusive can be made again, so it counts only against the TOE.
    """
    if trial.is_control:
        return 0, 0
    reading = rules.read(trial)
    match COUNTED_AS.get(metric, metric):
        case Metric.FRR:
            errors = int(reading.result in (Outcome.NON_MATCH, Outcome.ERROR))
            tries = int(not reading.pending)
        case Metric.FAR | Metric.IAPAR:
            errors, tries = int(reading.result is Outcome.MATCH), int(not reading.pending)
        case _:
            errors, tries = _count_attempts(metric, rules.as_counted(trial))
    return errors, tries if reading.conclusive or reading.pending else errors


def _count_attempts(metric: Metric, trial: Trial) -> Count:
    decided = trial.accepted + trial.rejected
    match metric:
        case Metric.FNMR:
            return trial.rejected, decided
        case Metric.FMR:
            return trial.accepted, decided
        case Metric.BPCER:
            return trial.flagged, decided
        case Metric.APCER:
            return decided - trial.flagged, decided
        case _:  # FTA, BPNRR and APNRR
            return trial.undecided, decided + trial.undecided


def share_out(
    metric: Metric, rules: TrialRules, trial: Trial, attempts: Sequence[Trial]
) -> list[Count]:
    """Returns what `count_one` gives, shared out among the TRIAL's ATTEMPTs.

    The last one also gets what none of them shows: the TRIAL's result, or an upheld point's.
    """
    errors, tries = count_one(metric, rules, trial)
    own = [(0, 0) if metric in OF_TRIALS else _count_attempts(metric, each) for each in attempts]
    wrong = _deal(errors, [each[0] for each in own])
    room = [max(each[1] - taken, 0) for each, taken in zip(own, wrong, strict=True)]
    return [(bad, bad + good) for bad, good in zip(wrong, _deal(tries - errors, room), strict=True)]


def _deal(total: int, room: Sequence[int]) -> list[int]:
    """Fills each place in turn, and puts the rest in the last."""
    dealt: list[int] = []
    for most in room[:-1]:
        dealt.append(min(most, total - sum(dealt)))
    return [*dealt, total - sum(dealt)]


def most_in_favour(metric: Metric, test: Test) -> int:
    """Returns how many tries without an error one TRIAL can add."""
    is_one = metric in OF_TRIALS or metric is Metric.FNMR
    return 1 if is_one else test.most_decisions
