"""One SUBJECT in one SETTING: its TRIALs, and which ATTEMPT is due."""

from array import array
from bisect import bisect_left
from collections import Counter
from copy import copy
from functools import cache, lru_cache
from itertools import chain, zip_longest
from sys import intern
from typing import NamedTuple

from biorig.method.events import Attempt
from biorig.method.state.trial import (
    NEW_CONTROL,
    NEW_TRIAL,
    Reading,
    Trial,
    TrialRules,
    confirming,
    counting,
)
from biorig.method.vocabulary import Outcome, Role


class Controls:
    """The control TRIALs on one side of the attacks. They end at the first MATCH."""

    def __init__(self, rules: TrialRules, trials: list[Trial]) -> None:
        self.numbers: list[int] = []
        self.interleaved: set[int] = set()  # accepted ATTEMPTs of another TEST, by seq
        self._rules = rules
        self._trials = trials  # all of the block's controls

    @property
    def matched(self) -> bool:
        read, trials = self._rules.read, self._trials
        results = (read(trials[number - 1]).result for number in self.numbers)
        return bool(self.interleaved) or Outcome.MATCH in results

    @property
    def has_begun(self) -> bool:
        return bool(self.numbers or self.interleaved)

    @property
    def failed(self) -> bool:
        return not self.matched and self.due() is None

    def due(self) -> tuple[int, Trial] | None:
        if self.matched:
            return None
        for number in self.numbers:
            if not self._rules.read(trial := self._trials[number - 1]).ended:
                return number, trial
        if len(self.numbers) < self._rules.test.controls:
            return len(self._trials) + 1, NEW_CONTROL
        return None


class ControlFrame:
    """The opening and closing controls around some attacks.

    A block has one, and another each time that TRIALs are added or made again after it.
    """

    def __init__(self, rules: TrialRules, controls: list[Trial]) -> None:
        self.opening = Controls(rules, controls)
        self.closing = Controls(rules, controls)
        self.attacks: set[int] = set()  # the TRIALs that it vouches for
        self.first = len(controls) + 1

    def takes(self, attack: int) -> bool:
        """Whether the TRIAL with that number may still be made in it."""
        return not self.closing.has_begun

    @property
    def holds(self) -> bool:
        return self.opening.matched and self.closing.matched

    @property
    def failed(self) -> bool:
        return self.opening.failed or self.closing.failed


_OUTCOMES = (Outcome.MATCH, Outcome.NON_MATCH, Outcome.ERROR)
_CONTROL = Role.CONTROL  # Python 3.11 is slow to look it up
_FALSE_MATCH, _FLAGGED, _IS_CONTROL, _PER_OUTCOME, _PER_ATTEMPT = 1, 2, 4, 8, 32  # as packed


class Due(NamedTuple):
    """The ATTEMPT that comes next in a block."""

    role: Role
    trial: int
    attempt: int


@lru_cache(4096)
def _trial_due(number: int, attempt: int) -> Due:
    return Due(Role.TRIAL, number, attempt)


class Block:
    """The TRIALs and controls of one SUBJECT in one SETTING.

    It keeps `trial_counts`, its SETTING's count of alike TRIALs, up to date.
    """

    def __init__(self, rules: TrialRules, trial_counts: Counter[Trial], planned: int) -> None:
        self.planned = planned
        self.trials: list[Trial] = []
        self.claims: list[str] = []  # whose reference each non-mated TRIAL claimed
        self.adverse = 0
        self.errors = 0
        self.conclusive = 0
        self.against_toe = 0
        self.pending = 0
        self.false_matches = 0  # ATTEMPTs, of controls too
        self.practised = 0
        self.skipped = False
        self.left_at: tuple[int, ...] = ()  # the events that left TRIALs of it out
        self.due: Due | None = None
        self._owed = planned  # the most whole TRIALs that it was ever to give
        self._rules = rules
        self._trial_counts = trial_counts
        self._controls: list[Trial] = []
        self._unended: set[int] = set()
        self._frame: ControlFrame | None = None
        self._side: Controls | None = None  # of the control that is due
        self._failed_before = False  # in an earlier frame
        self._is_renewed = False  # TRIALs were added since the opening control failed
        # What a withdrawal needs of each ATTEMPT, packed: its seq, its TRIAL, and the rest.
        self._log = array("q")
        self._plan()

    @property
    def failed_control(self) -> bool:
        return self._failed_before or bool(self._frame and self._frame.failed)

    @property
    def to_come(self) -> int:
        """The TRIALs that are still due."""
        if self.due is None:
            return 0
        return len(self._unended) + max(self.planned - len(self.trials), 0)

    @property
    def prospect(self) -> int:
        """The TRIALs that are conclusive, or may yet be so."""
        count, framed = self.to_come, self._may_be_vouched_for() if self.due else ()
        for number, trial in enumerate(self.trials, 1):
            reading = self._rules.read(trial)
            may_be = reading.pending or (reading.usable and number in framed)
            count += reading.conclusive or may_be
        return count

    def _may_be_vouched_for(self) -> set[int]:
        """Returns the attacks that the controls which are due could make conclusive."""
        return self._frame.attacks if self._frame and not self._frame.failed else set()

    @property
    def left_out(self) -> list[int]:
        """The numbers of the TRIALs that it was to give, and that are neither whole nor due."""
        broken = [n for n, trial in enumerate(self.trials, 1) if trial.cut_short]
        if self.due is None:
            broken += sorted(self._unended)
        last = max(self.planned, len(self.trials)) if self.due else len(self.trials)
        count = max(self._owed - last + len(broken), 0)
        return [*broken, *range(last + 1, last + 1 + count)][:count]

    def record(self, seq: int, attempt: Attempt) -> None:
        """Counts the ATTEMPT that was due, which is not VOID."""
        place = attempt.place
        number, is_control = place.trial, place.role is _CONTROL
        if place.claim:
            self.claims[number - 1 : number] = [intern(place.claim)]
        elif self._rules.test.controls:
            self._place(attempt)
        facts = attempt.outcome, attempt.attack_detected, attempt.false_match
        self._log.extend((seq, number, _packed(attempt)))
        self.put(number, counting(self.trial(number, is_control), *facts, 1))
        if is_control and self._frame and self._frame.opening.failed:
            self.left_at += (seq,)

    def attempts_of(self, number: int, near: int) -> dict[int, Trial]:
        """Returns the ATTEMPTs that count in a TRIAL, by seq, each as a TRIAL of its own.

        They are looked for on both sides of the seq `near`, since a block can be long.
        """
        log, made = self._log, self.trial(number).made
        found: dict[int, Trial] = {}
        middle = 3 * bisect_left(range(0, len(log), 3), near, key=log.__getitem__)
        sides = zip_longest(range(middle, len(log), 3), range(middle - 3, -1, -3))
        for at in chain.from_iterable(sides):
            if len(found) == made:
                break
            if at is not None and log[at + 1] == number and not log[at + 2] & _IS_CONTROL:
                found[log[at]] = _unpacked(log[at + 2] % _PER_ATTEMPT)
        return found

    def why_not_withdraw(self, seq: int, attempt: Attempt) -> str | None:
        if self._logged(seq, attempt) is None:
            return "it is no ATTEMPT that still counts"
        place = attempt.place
        if place.role is _CONTROL and self._frame and place.trial < self._frame.first:
            return "those attacks have since been repeated with new controls"
        return None

    def withdraw(self, seq: int, attempt: Attempt) -> None:
        """Takes an ATTEMPT back.

        Its TRIAL goes on, unless the other ATTEMPTs still give it a result.
        """
        place, at = attempt.place, self._logged(seq, attempt)
        assert at is not None
        del self._log[at : at + 3]
        trial = self.trial(place.trial, place.role is _CONTROL)
        trial = counting(trial, attempt.outcome, attempt.attack_detected, attempt.false_match, -1)
        trial = trial._replace(holes=tuple(sorted((*trial.holes, place.attempt))))
        if not trial.is_control and not self._rules.read(trial).ended:
            trial = trial._replace(
                ruling=None, confirmed=False, discounted=False, cut_short=self.skipped
            )
            if self._frame:
                self._frame.attacks.discard(place.trial)
            self._keep_gaps()
        self.put(place.trial, trial)

    def vouch(self, seq: int) -> None:
        """Takes an accepted bona fide ATTEMPT of another TEST for the control that is due."""
        (self._side or self._open_frame().opening).interleaved.add(seq)
        self._confirm()
        self._plan()

    def skip(self, seq: int) -> None:
        self.skipped = True
        self.left_at += (seq,)
        for number in list(self._unended):
            self.put(number, self.trials[number - 1]._replace(cut_short=True))
        self._plan()

    def top_up(self, trials: int) -> None:
        if self.skipped:  # the SUBJECT is back on another day, so the old controls say nothing
            self._failed_before, self._frame = self.failed_control, None
        self._keep_gaps()
        self.planned += trials
        cut_short = sum(each.cut_short for each in self.trials) if self.left_at else 0
        self._owed = max(self._owed, self.planned - cut_short)
        self.skipped = False
        self._plan()

    def uphold(self, number: int, unanswered: bool) -> None:
        """Holds a TRIAL to have gone against the TOE, and perhaps to have had a non-response."""
        trial = self.trial(number)
        self.put(number, trial._replace(upheld=True, unanswered=trial.unanswered + unanswered))

    def discount(self) -> None:
        """Makes its ERRORs inconclusive, since their ARTEFACT was no good."""
        for number, trial in enumerate(self.trials, 1):
            self.put(number, trial._replace(discounted=True))

    def copy(self, trial_counts: Counter[Trial]) -> "Block":
        """Returns a copy whose TRIALs can be changed, and are counted in `trial_counts`."""
        other = copy(self)
        other.trials, other.claims = self.trials.copy(), self.claims.copy()
        other._trial_counts, other._unended = trial_counts, self._unended.copy()
        return other

    def suppose(self, number: int, trial: Trial, claim: str | None) -> None:
        """Puts a TRIAL in a copy, whether or not it and those before it were made."""
        while len(self.trials) < number - 1:
            self.put(len(self.trials) + 1, NEW_TRIAL._replace(cut_short=True))
        self.put(number, trial)
        if claim:
            self.claims += [claim] * (len(self.trials) - len(self.claims))
            self.claims[number - 1] = claim

    def trial(self, number: int, is_control: bool = False) -> Trial:
        trials = self._controls if is_control else self.trials
        if number <= len(trials):
            return trials[number - 1]
        return NEW_CONTROL if is_control else NEW_TRIAL

    def put(self, number: int, trial: Trial) -> None:
        """Replaces or appends a TRIAL, and updates the counts and what is due."""
        trials = self._controls if trial.is_control else self.trials
        if number > len(trials):
            trials.append(trial)
        else:
            self._count(trials[number - 1], -1)
            trials[number - 1] = trial
        reading = self._count(trial, 1)
        if trial.is_control:
            self._confirm()
        elif reading.ended:
            self._unended.discard(number)
        else:
            self._unended.add(number)
        self._plan()

    def _count(self, trial: Trial, times: int) -> Reading:
        if count := self._trial_counts.get(trial, 0) + times:
            self._trial_counts[trial] = count
        else:
            del self._trial_counts[trial]
        reading = self._rules.read(trial)
        self.false_matches += times * trial.false_matches
        if not trial.is_control:
            self.adverse += times * reading.adverse
            self.conclusive += times * reading.conclusive
            self.against_toe += times * reading.against_toe
            self.pending += times * reading.pending
            self.errors += times * reading.is_error
        return reading

    def _keep_gaps(self) -> None:
        """Keeps out what a skip or a failed control left out, when further TRIALs fall due."""
        if self.due is None:
            self.planned, self._is_renewed = len(self.trials), True

    def _place(self, attempt: Attempt) -> None:
        """Puts a control or an attack into its frame."""
        number = attempt.place.trial
        if attempt.place.role is not _CONTROL:
            if self._frame:
                self._frame.attacks.add(number)
        elif number > len(self._controls):
            (self._side or self._open_frame().opening).numbers.append(number)

    def _open_frame(self) -> ControlFrame:
        self._failed_before, self._is_renewed = self.failed_control, False
        self._frame = self._make_frame()
        return self._frame

    def _make_frame(self) -> ControlFrame:
        return ControlFrame(self._rules, self._controls)

    def _confirm(self) -> None:
        if self._frame:
            self._confirm_in(self._frame)

    def _confirm_in(self, frame: ControlFrame) -> None:
        holds = frame.holds
        for number in frame.attacks:
            if (trial := self.trials[number - 1]).confirmed != holds:
                self._count(trial, -1)
                self.trials[number - 1] = trial = confirming(trial, holds)
                self._count(trial, 1)

    def _plan(self) -> None:
        due = None
        if self._unended:
            number = self._next_unended()
            due = _trial_due(number, self.trials[number - 1].attempt_due)
        elif len(self.trials) < self.planned:
            due = _trial_due(len(self.trials) + 1, 1)
        if self.skipped:
            due = None
        elif self._rules.test.controls:
            due = self._framed(due)
        self.due = due

    def _next_unended(self) -> int:
        return min(self._unended)

    def _framed(self, attack: Due | None) -> Due | None:
        if frame := self._frame:
            self._side = frame.opening
            if frame.opening.matched:
                if attack and frame.takes(attack.trial):
                    return attack
                self._side = frame.closing
            if control := self._side.due():
                return Due(_CONTROL, control[0], control[1].attempt_due)
            if frame.opening.failed and not self._is_renewed:
                return None
        self._side = None
        return attack and Due(_CONTROL, len(self._controls) + 1, 1)

    def _logged(self, seq: int, attempt: Attempt) -> int | None:
        entry, log = [seq, attempt.place.trial, _packed(attempt)], self._log
        places = range(len(log) - 3, -1, -3)
        return next((at for at in places if log[at : at + 3].tolist() == entry), None)


def _packed(attempt: Attempt) -> int:
    place = attempt.place
    flags = _FLAGGED * attempt.attack_detected + _FALSE_MATCH * attempt.false_match
    flags += _IS_CONTROL * (place.role is _CONTROL)
    return _PER_ATTEMPT * place.attempt + _PER_OUTCOME * _OUTCOMES.index(attempt.outcome) + flags


@cache
def _unpacked(facts: int) -> Trial:
    outcome = _OUTCOMES[facts // _PER_OUTCOME]
    return counting(NEW_TRIAL, outcome, bool(facts & _FLAGGED), bool(facts & _FALSE_MATCH), 1)
