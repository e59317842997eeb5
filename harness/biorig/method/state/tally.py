"""The counts that limits are read from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields

from biorig.method.state.trial import Rules, Trial
from biorig.method.vocabulary import Outcome


def reached(count: int, limit: int | None) -> bool:
    """A limit is reached at equality (4.2). One that is left out does not apply."""
    return limit is not None and count >= limit


@dataclass(slots=True)
class Tally:
    # TRIALs by their own result, without controls
    match: int = 0
    non_match: int = 0
    error: int = 0
    pending: int = 0  # these have no result until an OPERATOR rules
    adverse: int = 0  # Phase 2: counted as NON_MATCH. Phase 3: successes.
    conclusive: int = 0
    # Controls included
    attempts: int = 0
    false_matches: int = 0

    @property
    def trials(self) -> int:
        return self.match + self.non_match + self.error

    @classmethod
    def of(cls, rules: Rules, trials: Mapping[Trial, int]) -> "Tally":
        """`trials` says how many there are of each kind."""
        tally = cls()
        for trial, count in trials.items():
            tally.attempts += count * trial.made
            tally.false_matches += count * trial.false_matches
            if trial.is_control:
                continue
            reading = rules.read(trial)
            tally.match += count * (reading.result is Outcome.MATCH)
            tally.non_match += count * (reading.result is Outcome.NON_MATCH)
            tally.error += count * (reading.result is Outcome.ERROR)
            tally.pending += count * reading.pending
            tally.adverse += count * reading.adverse
            tally.conclusive += count * reading.conclusive
        return tally

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        tallies = list(tallies)
        return cls(*(sum(getattr(tally, field.name) for tally in tallies) for field in fields(cls)))
