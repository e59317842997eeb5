"""Some of a journal's events, by their seq."""

from collections.abc import Sequence

from sqlalchemy import select

from harness.method.events import Event
from harness.store import chain
from harness.store.journal import Journal
from harness.store.tables import events


def pick(journal: Journal, seqs: Sequence[int]) -> dict[int, Event]:
    """It leaves the chain unchecked."""
    query = select(events.c.seq, events.c.body).where(
        events.c.evaluation == journal.key, events.c.seq.in_(seqs)
    )
    return {seq: chain.decode(seq, body) for seq, body in journal.store.rows(query)}
