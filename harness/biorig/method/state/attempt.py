"""What one ATTEMPT (3.2.3) asks for, and what the TOE's decision makes of it."""

from biorig.method.events import Attempt
from biorig.method.profile.scenario_test import Test
from biorig.method.vocabulary import Outcome, Presentation, Role

MAX_FAULTS_IN_A_ROW = 3  # then the run pauses

# Python 3.11 is slow to look an enum's member up, and these are asked of each ATTEMPT.
_MATCH, _NON_MATCH, _TRIAL = Outcome.MATCH, Outcome.NON_MATCH, Role.TRIAL


def presentation(test: Test, role: Role) -> Presentation:
    """Controls, enrolments and practice are bona fide, whatever their TEST is."""
    return test.kind if role is Role.TRIAL else Presentation.MATED


def outcome(presented: Presentation, accepted: bool, as_somebody_else: bool) -> Outcome:
    if not accepted:
        return Outcome.NON_MATCH  # (3.2.7)
    if as_somebody_else and presented in (Presentation.MATED, Presentation.CONCEALER):
        return Outcome.NON_MATCH  # not known for who they are; for an intruder any accept will do
    return Outcome.MATCH  # (3.2.6)


def went_against_toe(test: Test, attempt: Attempt, counts_pad: bool) -> bool:
    """Whether it is an ERROR or a wrong decision; with `counts_pad`, a wrong PAD result too."""
    is_trial, flagged = attempt.place.role is _TRIAL, attempt.attack_detected
    is_attack = is_trial and test.phase == 3
    wants_reject = is_trial and test.wants_reject
    if attempt.outcome is (_NON_MATCH if wants_reject else _MATCH):
        return counts_pad and flagged != is_attack
    is_caught = is_attack and not wants_reject and flagged and attempt.outcome is _NON_MATCH
    return not is_caught
