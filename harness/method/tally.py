"""The counts that limits and rates are read from."""

from collections.abc import Iterable
from dataclasses import dataclass, fields


def reached(count: int, limit: int | None) -> bool:
    """A limit is reached at equality (4.2). One that is left out does not apply."""
    return limit is not None and count >= limit


@dataclass(slots=True)
class Tally:
    # TRIALs by their own result, without controls
    match: int = 0
    non_match: int = 0
    error: int = 0
    adverse: int = 0  # Phase 2: counted as NON_MATCH. Phase 3: successes.
    conclusive: int = 0
    # The ATTEMPTs of those TRIALs
    accepted: int = 0
    rejected: int = 0
    undecided: int = 0
    flagged: int = 0  # of the accepted and rejected ones, those flagged as an attack
    # Controls included
    attempts: int = 0
    void: int = 0
    false_matches: int = 0
    failed_controls: int = 0  # blocks whose opening or closing control never matched

    @property
    def trials(self) -> int:
        return self.match + self.non_match + self.error

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        tallies = list(tallies)
        return cls(*(sum(getattr(tally, field.name) for tally in tallies) for field in fields(cls)))
