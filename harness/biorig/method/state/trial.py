"""One TRIAL (3.2.15): what its ATTEMPTs gave, and what a TEST's rules make of that."""

from functools import cached_property, lru_cache
from typing import NamedTuple

from biorig.method.profile.scenario_test import Test
from biorig.method.vocabulary import Outcome, Ruling

_CACHED = 4096  # most TRIALs are alike, so a million of them share a few objects


class Trial(NamedTuple):
    """What a TRIAL's ATTEMPTs gave. It names no place, so alike TRIALs are equal."""

    is_control: bool = False
    # Its ATTEMPTs, without the VOIDs
    accepted: int = 0
    rejected: int = 0
    undecided: int = 0
    flagged: int = 0  # of the accepted and rejected ones, those flagged as an attack
    false_matches: int = 0
    holes: tuple[int, ...] = ()  # the numbers of ATTEMPTs that were withdrawn
    # What else bears on it
    ruling: Ruling | None = None  # an OPERATOR's
    confirmed: bool = False  # the controls on both sides of it matched
    cut_short: bool = False  # its block was skipped before it ended
    upheld: bool = False  # it is held to have gone against the TOE
    unanswered: int = 0  # its VOID or withdrawn ATTEMPTs that are held to be non-responses
    discounted: bool = False  # an evaluator holds that its ARTEFACT was no good
    surplus: bool = False  # it is outside the plan or, at worst, would not have been made
    erred: bool = False  # only at worst: it is an ERROR, beside what else it is

    @property
    def made(self) -> int:
        return self.accepted + self.rejected + self.undecided

    @property
    def attempt_due(self) -> int:
        return self.holes[0] if self.holes else self.made + 1

    @property
    def is_overruled(self) -> bool:
        """Whether an OPERATOR's ruling differs from the TOE's own answer."""
        return self.ruling is not None and (self.ruling is Ruling.ACCEPT) != (self.accepted > 0)

    def plus(self, other: "Trial") -> "Trial":
        """Returns it with the other's ATTEMPTs too."""
        return self._replace(
            accepted=self.accepted + other.accepted,
            rejected=self.rejected + other.rejected,
            undecided=self.undecided + other.undecided,
            flagged=self.flagged + other.flagged,
        )


NEW_TRIAL, NEW_CONTROL = Trial(), Trial(is_control=True)


@lru_cache(_CACHED)
def counting(trial: Trial, outcome: Outcome, flagged: bool, false_match: bool, times: int) -> Trial:
    """Returns a TRIAL with one ATTEMPT more or, where `times` is -1, one less."""
    return trial._replace(
        accepted=trial.accepted + times * (outcome is Outcome.MATCH),
        rejected=trial.rejected + times * (outcome is Outcome.NON_MATCH),
        undecided=trial.undecided + times * (outcome is Outcome.ERROR),
        flagged=trial.flagged + times * (flagged and outcome is not Outcome.ERROR),
        false_matches=trial.false_matches + times * false_match,
        holes=trial.holes[1:] if times > 0 else trial.holes,
    )


@lru_cache(_CACHED)
def confirming(trial: Trial, confirmed: bool) -> Trial:
    return trial._replace(confirmed=confirmed)


@lru_cache(_CACHED)
def ruled(trial: Trial, ruling: Ruling) -> Trial:
    return trial._replace(ruling=ruling)


class Reading(NamedTuple):
    """What a TEST's rules make of a TRIAL."""

    ended: bool  # no further ATTEMPT is due
    result: Outcome | None = None
    pending: bool = False  # it waits for an OPERATOR
    adverse: bool = False  # it counts towards the MAX_..._NON_MATCHES or MAX_..._MATCHES limits
    usable: bool = False  # it is conclusive, provided that its controls match
    conclusive: bool = False
    is_error: bool = False  # it counts towards MAX_SUBJECT_ERRORS
    against_toe: bool = False  # it is adverse, or a wrong decision in a TEST that has no limits


class TrialRules:
    """Reads TRIALs by one TEST's rules. `read` and `as_counted` remember their answers."""

    def __init__(self, test: Test, has_operator: bool) -> None:
        self.test = test
        self._has_operator = has_operator
        self.read = lru_cache(_CACHED)(self._read)
        self.as_counted = lru_cache(_CACHED)(self._as_counted)

    @cached_property
    def once(self) -> "TrialRules":
        """The same rules for exploration, in which a TRIAL has one ATTEMPT."""
        return TrialRules(self.test.model_copy(update={"max_attempts": 1}), self._has_operator)

    def is_against_toe(self, trial: Trial, by_itself: bool = False) -> bool:
        """Whether its result is a wrong decision. `by_itself` leaves an OPERATOR's ruling out."""
        reading = self._read_result(trial, self._has_operator and not by_itself)
        return reading.result is not Outcome.ERROR and self._goes_against_toe(reading)

    def _goes_against_toe(self, reading: Reading) -> bool:
        kind = self.test.kind
        return reading.adverse if kind.has_limits else reading.result is kind.wrong_outcome

    def _as_counted(self, trial: Trial) -> Trial:
        """Returns a TRIAL with the ATTEMPTs that rates count.

        An upheld one ends in a wrong decision, in place of one that was made. At worst, withdrawn
        ATTEMPTs come back, and those that were made in their place must not water them down.
        """
        kind, most = self.test.kind, self.test.most_decisions
        accepted = int(kind.wants_reject if trial.upheld else trial.accepted > 0)
        rejected = min(max(trial.rejected, trial.upheld and not accepted), most - accepted)
        flagged = min(trial.flagged, accepted + rejected)
        if trial.upheld and kind.is_attack:  # it got through, so it was not flagged
            missed = 1 + max(trial.rejected - trial.flagged, 0)
            flagged = max(accepted + rejected - missed, 0)
        undecided = trial.undecided + trial.unanswered
        return trial._replace(
            accepted=accepted, rejected=rejected, undecided=undecided, flagged=flagged
        )

    def _read(self, trial: Trial) -> Reading:
        reading = self._read_result(trial, self._has_operator)
        if trial.erred and self.test.kind.errors_reject and reading.result is not Outcome.NON_MATCH:
            adverse = self.test.error_is_adverse
            conclusive = adverse or reading.conclusive  # doubt makes no TEST short
            reading = Reading(True, Outcome.ERROR, False, adverse, conclusive, conclusive)
        return reading._replace(
            conclusive=reading.conclusive and not trial.surplus,
            is_error=trial.erred or reading.result is Outcome.ERROR,
            against_toe=self._goes_against_toe(reading),
        )

    def _read_result(self, trial: Trial, has_operator: bool) -> Reading:
        test, result, flagged = self.test, self._own_result(trial), trial.flagged > 0
        if trial.upheld:
            result, flagged = test.kind.wrong_outcome, False
        elif result is None or trial.is_control:  # controls go by the TOE's own answer
            return Reading(result is not None or trial.cut_short, result)
        elif has_operator and result is not Outcome.ERROR:  # (3.2.8)
            if trial.ruling is None:
                return Reading(True, pending=True, usable=True)
            result = Outcome.MATCH if trial.ruling is Ruling.ACCEPT else Outcome.NON_MATCH
            flagged = trial.ruling is Ruling.ATTACK
        if self._is_adverse(result, flagged):
            return Reading(True, result, adverse=True, usable=True, conclusive=True)
        # (5.5, 3.2.4)
        usable = result is not Outcome.ERROR or (test.error_concludes and not trial.discounted)
        conclusive = usable and (trial.confirmed or not test.controls)
        return Reading(True, result, usable=usable, conclusive=conclusive)

    def _own_result(self, trial: Trial) -> Outcome | None:
        """Returns the result by the TOE's own answers, or None while the TRIAL goes on."""
        test = self.test
        if trial.accepted:
            return Outcome.MATCH
        if trial.rejected and not test.retry_non_match:
            return Outcome.NON_MATCH
        if trial.undecided and test.error_evades and not trial.is_control:
            return Outcome.ERROR  # the concealer is already past
        # Skipping the rest of a mated TRIAL must not make its failures disappear.
        stands = trial.cut_short and trial.made and test.kind.errors_reject
        if trial.made < test.max_attempts and not stands:
            return None
        return Outcome.NON_MATCH if trial.rejected else Outcome.ERROR  # (4.2.1)

    def _is_adverse(self, result: Outcome, flagged: bool) -> bool:
        if result is Outcome.ERROR:
            return self.test.error_is_adverse
        return self.test.kind.has_limits and self.test.kind.is_wrong(result, flagged)
