"""The counts that limits are read from."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from biorig.method.state.trial import Trial, TrialRules
from biorig.method.vocabulary import Outcome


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
