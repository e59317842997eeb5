"""What one ATTEMPT (3.2.3) asks for, and what the TOE's decision makes of it."""

from harness.method.definition import Test
from harness.method.words import Outcome, Presentation, Role

MAX_FAULTS_IN_A_ROW = 3  # then the run pauses


def presentation(test: Test, role: Role) -> Presentation:
    """Controls, enrolments and practice are bona fide, whatever their TEST is."""
    return test.kind if role is Role.TRIAL else Presentation.MATED


def outcome(presented: Presentation, accepted: bool, as_somebody_else: bool) -> Outcome:
    if not accepted:
        return Outcome.NON_MATCH  # (3.2.7)
    if as_somebody_else and presented in (Presentation.MATED, Presentation.CONCEALER):
        return Outcome.NON_MATCH  # not known for who they are; for an intruder any accept will do
    return Outcome.MATCH  # (3.2.6)
