"""Folds a stored journal into the state of its evaluation."""

from collections.abc import Iterator
from typing import Protocol

from pydantic import ValidationError

from biorig.errors import CannotWork, UnsoundJournal
from biorig.method.events import Counted, Created, Event, Finished, Issued, Started
from biorig.method.fold.apply import apply
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import RULES

NUMBERED = (Created, Started, Finished, Counted, Issued)  # they carry the number of their rules


class Readable(Protocol):
    """A journal in a store, or in an evidence bundle."""

    id: str

    def read(self) -> Iterator[tuple[int, Event]]: ...


def replay(journal: Readable) -> Iterator[tuple[EvaluationState, Event]]:
    """Yields each event with the state after it. The state is one object throughout."""
    events = journal.read()
    _, created = next(events)
    if not isinstance(created, Created) or created.id != journal.id:
        raise UnsoundJournal("event 1 does not create this evaluation")
    refuse_later(created.rules, "event 1")
    try:
        evaluation = EvaluationState(created)
    except ValidationError as error:
        raise UnsoundJournal(
            "the profile in event 1 cannot be read; if a newer biorig wrote it, upgrade"
        ) from error
    yield evaluation, created
    for seq, event in events:
        if isinstance(event, NUMBERED):
            refuse_later(event.rules, f"event {seq}")
        apply(evaluation, event)
        yield evaluation, event


def refuse_later(rules: int, record: str) -> None:
    """Raises CannotWork if a record was made under later rules than this version's."""
    if rules > RULES:
        raise CannotWork(
            f"{record} was made under rules {rules}, and this biorig has rules {RULES}; upgrade it"
        )


def fold(journal: Readable) -> EvaluationState:
    """Returns the state after the journal's last event."""
    steps = replay(journal)
    evaluation, _ = next(steps)
    for _ in steps:
        pass
    return evaluation
