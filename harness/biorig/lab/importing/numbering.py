"""Gives each row of a block its TRIAL and ATTEMPT, and refuses gaps and duplicates."""

from collections.abc import Callable
from dataclasses import dataclass, field

from biorig.errors import NotAllowed
from biorig.files.attempts.rows import AttemptRow
from biorig.lab.importing.order import counts

MAX_GAP = 1_000  # numbers; beyond it, the rows after a gap are refused too


@dataclass(slots=True)
class Numbering:
    """The numbers that one SUBJECT's rows have taken, in one SETTING and role."""

    has_ended: Callable[[int], bool]  # by the rules, of a TRIAL
    max_attempts: int
    counts_on: bool  # the table's ATTEMPT numbers run on from one TRIAL to the next
    last_trial: int = 0
    _highest: dict[int, int] = field(default_factory=dict)  # ATTEMPT of each TRIAL
    _rows: dict[tuple[int, int], int] = field(default_factory=dict)  # of the ATTEMPTs that count
    _made: dict[int, int] = field(default_factory=dict)  # how many of those each TRIAL has

    def take(self, row: AttemptRow) -> tuple[int, int]:
        """Returns the row's TRIAL and ATTEMPT. What it lacks follows from the rows before it."""
        trial, attempt, last = row.trial, row.attempt, self.last_trial
        if trial == 0 or attempt == 0:
            raise NotAllowed("TRIALs and ATTEMPTs are numbered from 1")
        if self.counts_on and attempt and not trial:
            self._note(row, 0, attempt)
            attempt = None
        if not trial:
            is_over = attempt == 1 and last in self._made if attempt else self.has_ended(last or 1)
            trial = last + is_over or 1
        elif trial > last + 1:
            self.last_trial = trial if trial < last + MAX_GAP else last
            self._highest[trial] = 1
            raise NotAllowed(f"TRIAL {last + 1} of this SUBJECT and SETTING is missing before it")
        self.last_trial = max(trial, last)
        attempt = attempt or self._made.get(trial, 0) + 1
        if attempt > self.max_attempts:
            raise NotAllowed(f"it is an ATTEMPT beyond MAX_ATTEMPTS = {self.max_attempts}")
        self._note(row, trial, attempt)
        return trial, attempt

    def decided_in(self, trial: int, attempt: int) -> int | None:
        """Returns the row that ended that TRIAL before that ATTEMPT, if one did."""
        before = self._rows.get((trial, attempt - 1))
        return before if before and self.has_ended(trial) else None

    def _note(self, row: AttemptRow, trial: int, attempt: int) -> None:
        if other := self._rows.get((trial, attempt)):
            raise NotAllowed(f"it is the same ATTEMPT as row {other}")
        highest = self._highest.get(trial, 0)
        self._highest[trial] = max(attempt, highest)
        if counts(row):
            self._rows[trial, attempt] = row.number
            self._made[trial] = self._made.get(trial, 0) + 1
        if attempt > highest + 1:
            raise NotAllowed(f"ATTEMPT {highest + 1} is missing before it")
