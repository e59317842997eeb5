"""Creates a new evaluation's journal."""

from collections.abc import Sequence

from msgspec import json
from sqlalchemy import func, insert, select

from biorig.errors import CannotWork
from biorig.method.events import Event
from biorig.method.status import Status
from biorig.store.db import chain
from biorig.store.db.tables import evaluations, events
from biorig.store.db.writer import Statement
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Notebook
from biorig.store.store import Store
from biorig.store.vault import Entry, sealing


def create_journal(
    store: Store,
    first: Sequence[Event],
    summary: Status,
    entries: Sequence[Entry],
    notebook: Notebook,
) -> Journal:
    """Stores the first events, their notes and the vault's entries, in one commit."""
    head, rows = chain.START, []
    for event in first:
        head, body = chain.link(head, event)
        rows.append({"seq": head.seq, "body": body, "hash": head.hash})
    stamped = {"summary": json.encode(summary), "summary_seq": head.seq, "summary_hash": head.hash}
    store.marks()  # or an evaluation that was lost could begin again unseen
    store.key.require()
    with store.transaction() as connection:
        store.database.begin_alone(connection)
        if connection.scalar(select(evaluations.c.key).filter_by(id=summary.id)):
            raise CannotWork(
                f"another biorig has just begun {summary.id!r}; to resume it, try again"
            )
        # Not from a sequence, which a restore would leave behind.
        key = (connection.scalar(select(func.max(evaluations.c.key))) or 0) + 1
        connection.execute(insert(evaluations).values(key=key, id=summary.id, **stamped))
        connection.execute(insert(events).values(evaluation=key), rows)
        each_note = filter(
            None, (notebook.keeping(store.key, key, *at) for at in enumerate(first, 1))
        )
        notes = map(_as_one, zip(*each_note, strict=True))
        for statement, values in (*sealing(store.key, key, {}, entries), *notes):
            connection.execute(statement, values)
    with store.database.explained():
        store.database.mark(key, head.seq)
    journal = Journal(store, key, summary.id)
    journal.head = head
    return journal


def _as_one(alike: Sequence[Statement]) -> Statement:
    """Joins statements that differ only in their rows, since a table may have a note on each."""
    return alike[0][0], [row for _, rows in alike for row in rows]
