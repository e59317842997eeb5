"""One SUBJECT in one SETTING: how ATTEMPTs make TRIALs, and TRIALs are counted."""

from enum import Enum, auto

from harness.method.definition import Test
from harness.method.events import Attempt
from harness.method.tally import Tally
from harness.method.words import Outcome, Presentation, Role


class _Stage(Enum):
    OPENING_CONTROL = auto()
    TRIALS = auto()
    CLOSING_CONTROL = auto()


class Block:
    """Adds what it is told to its SETTING's tally."""

    __slots__ = (
        "_attempts",
        "_controls",
        "_controls_left",
        "_rejected",
        "_stage",
        "_tally",
        "_test",
        "_unconfirmed",
        "adverse",
        "done",
        "errors",
        "trials",
    )

    def __init__(self, test: Test, tally: Tally) -> None:
        self._test = test
        self._tally = tally
        # Controls frame an attack block, to show that the sensor was alive throughout.
        self._stage = _Stage.OPENING_CONTROL if test.controls else _Stage.TRIALS
        self._controls = 0
        self._controls_left = test.controls
        self._unconfirmed = 0  # TRIALs that are conclusive once the closing control matches
        self._attempts = 0  # of the TRIAL in hand
        self._rejected = False  # whether one of those was a NON_MATCH
        self.trials = 0
        self.adverse = 0
        self.errors = 0
        self.done = False

    def due(self) -> tuple[Role, int, int]:
        """The role, TRIAL and ATTEMPT that come next."""
        if self._stage is _Stage.TRIALS:
            return Role.TRIAL, self.trials + 1, self._attempts + 1
        return Role.CONTROL, self._controls + 1, self._attempts + 1

    def record(self, attempt: Attempt) -> bool:
        """Counts an ATTEMPT, and says whether it ended a TRIAL other than a control."""
        if attempt.outcome is Outcome.VOID:
            self._tally.void += 1
            return False
        is_control = self._stage is not _Stage.TRIALS
        self._count_attempt(attempt, is_control)
        result = self._trial_result(attempt.outcome, is_control)
        if result is None:
            return False
        self._attempts, self._rejected = 0, False
        if is_control:
            self._end_control(result)
        else:
            self._end_trial(result, attempt.attack_detected)
        return not is_control

    def _count_attempt(self, attempt: Attempt, is_control: bool) -> None:
        tally = self._tally
        tally.attempts += 1
        tally.false_matches += attempt.false_match
        if is_control:
            return
        if attempt.outcome is Outcome.ERROR:
            tally.undecided += 1
            return
        tally.flagged += attempt.attack_detected
        if attempt.outcome is Outcome.MATCH:
            tally.accepted += 1
        else:
            tally.rejected += 1

    def _trial_result(self, outcome: Outcome, is_control: bool) -> Outcome | None:
        """None while the TRIAL goes on."""
        test = self._test
        self._attempts += 1
        if outcome is Outcome.MATCH:
            return outcome
        if outcome is Outcome.NON_MATCH:
            if not test.retry_non_match:
                return outcome
            self._rejected = True
        elif test.error_evades and not is_control:
            return outcome  # the concealer is already past
        if self._attempts < test.max_attempts:
            return None
        return Outcome.NON_MATCH if self._rejected else Outcome.ERROR  # (4.2.1)

    def _end_control(self, result: Outcome) -> None:
        self._controls += 1
        self._controls_left -= 1
        if result is not Outcome.MATCH:
            self.done = not self._controls_left
            self._tally.failed_controls += self.done
        elif self._stage is _Stage.OPENING_CONTROL:
            self._stage = _Stage.TRIALS
        else:
            self._tally.conclusive += self._unconfirmed
            self.done = True

    def _end_trial(self, result: Outcome, flagged: bool) -> None:
        test, tally = self._test, self._tally
        self.trials += 1
        if result is Outcome.MATCH:
            tally.match += 1
        elif result is Outcome.NON_MATCH:
            tally.non_match += 1
        else:
            tally.error += 1
            self.errors += 1

        if _is_adverse(test, result, flagged):
            self.adverse += 1
            tally.adverse += 1
            tally.conclusive += 1
        elif result is not Outcome.ERROR or test.error_is_non_match:  # (5.5, 3.2.4)
            if test.controls:
                self._unconfirmed += 1
            else:
                tally.conclusive += 1

        if self.trials == test.min_trials:
            self._stage, self._controls_left = _Stage.CLOSING_CONTROL, test.controls
            self.done = not test.controls


def _is_adverse(test: Test, result: Outcome, flagged: bool) -> bool:
    """Whether a TRIAL counts towards the MAX_..._NON_MATCHES or MAX_..._MATCHES limits."""
    match test.kind:
        case Presentation.MATED:
            return result is Outcome.NON_MATCH or (
                result is Outcome.ERROR and test.error_is_non_match
            )
        case Presentation.NON_MATED:
            return False  # judged by its FAR or FMR alone
        case Presentation.IMPOSTOR:
            return result is Outcome.MATCH  # (3.2.6)
        case Presentation.CONCEALER:
            return (result is Outcome.NON_MATCH and not flagged) or (
                result is Outcome.ERROR and bool(test.error_evades)
            )
