"""Refuses a change that was chosen before a colleague changed what it bears on."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from biorig.errors import Outdated
from biorig.method import events
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import is_same_name
from biorig.method.vocabulary import Consent

_Change = events.AnyAmendment | events.Aborted
_OF_CONSENT = events.Consented | events.Erased


@dataclass(frozen=True)
class _Scope:
    """What a change bears on. What is left out means all."""

    test: str | None = None
    subjects: Collection[str] = ()

    def overlaps(self, other: "_Scope") -> bool:
        are_apart = self.subjects and other.subjects and {*self.subjects}.isdisjoint(other.subjects)
        return not are_apart and (not (self.test and other.test) or self.test == other.test)


def refuse_if_outdated(
    evaluation: EvaluationState, by: events.Actor, seen: int | None, change: _Change | None = None
) -> None:
    """Raises Outdated if somebody else has made an amendment after event `seen` that bears on it.

    Without `change`, every amendment does. Without `seen`, nothing is refused.
    """
    if seen is None:
        return
    if seen > evaluation.seq:
        raise Outdated(f"the journal has no event {seen}; look at the evaluation again")
    for _, other in takewhile(lambda each: each[0] > seen, reversed(evaluation.acts.amendments)):
        if not is_same_name(other.by.name, by.name) and _bears_on(evaluation, other, change):
            raise Outdated("a colleague has changed the evaluation meanwhile")
    if isinstance(change, events.Withdrawn):  # OPERATORs rule all day, each time on one TRIAL
        operators = evaluation.reviews.who_ruled(change.attempt.place, after=seen)
        if not all(is_same_name(operator, by.name) for operator in operators):
            raise Outdated("an OPERATOR has ruled on its TRIAL meanwhile")


def _bears_on(evaluation: EvaluationState, other: events.Amendment, change: _Change | None) -> bool:
    match other, change:
        case (events.Struck(), _) | (_, events.WorkLogged()):  # what was done was done
            return False
        case events.Described(), events.Described():
            return other.table == change.table
        case (events.Described(), events.Amendment()) | (_, events.Described()):
            return False
        case _, events.Consented(consent=Consent.WITHDRAWN):  # the person's wish, whatever else
            return isinstance(other, _OF_CONSENT) and other.person == change.person
        case events.Ruled(), events.Ruled():
            return other.point == change.point
    return _scope(evaluation, other).overlaps(_scope(evaluation, change))


def _scope(evaluation: EvaluationState, change: events.Amendment | _Change | None) -> _Scope:
    match change:
        case events.Withdrawn(attempt=attempt):
            return _Scope(attempt.place.test, [attempt.place.subject])
        case events.Skipped():
            return _Scope(change.test, change.subjects)
        case events.ToppedUp() | events.WorkLogged():
            return _Scope(change.test)
        case events.Consented() | events.Erased():
            return _Scope(subjects=evaluation.roster.subjects[change.person])
    return _Scope()
