"""The events behind points and doubts: when each was, and where more is told of it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from biorig.lab.core.stored import StoredEvaluation
from biorig.method import events
from biorig.store.journal.notes import events_at


@dataclass(frozen=True)
class Origin:
    seq: int
    at: datetime
    attempt: int | None  # the seq of the ATTEMPT that it is, or is about
    change: str | None  # what it is called, if the log has it


def origins(stored: StoredEvaluation, seqs: Collection[int]) -> dict[int, Origin]:
    """Returns those events, by seq. It reads no others."""
    with stored.journal() as journal:
        return {
            seq: Origin(seq, event.at, _attempt(seq, event), _change(event))
            for seq, event in events_at(journal, seqs)
        }


def _attempt(seq: int, event: events.Event) -> int | None:
    if isinstance(event, events.Withdrawn | events.Reviewed):
        return event.seq
    return seq if isinstance(event, events.Attempt) else None


def _change(event: events.Event) -> str | None:
    match event:
        case events.ToppedUp():
            return "top-up"
        case events.Skipped():
            return "skip"
        case events.Withdrawn():
            return "withdrawal"
        case events.Ruled() | events.Reviewed():
            return "ruling"
        case events.Started():
            return "sitting"
    return "change" if isinstance(event, events.Amendment) else None
