"""What was tried outside the plan, at the bench and away from it."""

from dataclasses import dataclass, replace

from biorig.lab.core.attempt_record import crew_ids
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.plan.exploration import why_not_explore
from biorig.method.verdict.stints import Stint, stints


@dataclass(frozen=True)
class Choice:
    """A SETTING of attacks, for a form to offer."""

    test: str
    setting: str
    species: str
    can_be_explored: bool


def exploration(stored: StoredEvaluation, named: bool = True) -> list[Stint]:
    """Returns it all, the earliest first. Unless `named`, it has pseudonyms and no notes."""
    with stored.folded() as fold:
        ids, notes = (crew_ids(fold.who), fold.notes) if named else ({}, {})
        return [
            replace(
                each,
                subject=each.subject and ids.get(each.subject, each.subject),
                note=notes[each.seq].text if each.seq in notes else None,
            )
            for each in stints(fold.evaluation)
        ]


def choices(stored: StoredEvaluation) -> list[Choice]:
    """Returns every SETTING of attacks, and whether it can still be explored."""
    with stored.folded() as fold:
        evaluation = fold.evaluation

        def is_open(test: str, setting: str) -> bool:
            seated = () if evaluation.table else evaluation.tests[test].panel.seat_of
            return any(not why_not_explore(evaluation, test, setting, each) for each in seated)

        return [
            Choice(test, setting, species, is_open(test, setting))
            for test, clock in evaluation.clocks.of_test.items()
            for setting, species in clock.species.items()
        ]
