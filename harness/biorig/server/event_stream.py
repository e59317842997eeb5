"""Following an evaluation: every event of its journal from some seq on, and how it stands."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass
from datetime import datetime
from time import monotonic
from typing import NamedTuple

from biorig.lab.core.attempt_record import RecordBuilder, crew_ids, reason_text
from biorig.lab.core.stored import StoredEvaluation
from biorig.method import events
from biorig.server import prompts
from biorig.server.auth import Caller
from biorig.server.server import Server
from biorig.store.journal import notes

PAGE = 500
POLL_S = 0.5  # for what other programs write
IDLE_S = 2.0

_CHANGE_THE_VAULT = events.Recruited | events.Registered | events.Corrected | events.Erased


class Item(NamedTuple):
    kind: str
    seq: int | None  # None for a snapshot, which a later one replaces
    data: object


class Batch(NamedTuple):
    items: list[Item]
    has_caught_up: bool


@dataclass(frozen=True)
class Happening:
    """Any event but an ATTEMPT's result."""

    seq: int
    at: datetime
    kind: str
    by: events.Actor | None
    reason: str | None
    withdraws: int | None  # an ATTEMPT's seq


async def follow(
    server: Server, stored: StoredEvaluation, caller: Caller, after: int
) -> AsyncGenerator[Batch]:
    """Yields a batch at least every few seconds, empty if need be, until the server stops.

    Only a cursor is kept for a follower, who gets the next batch when they have taken the last.
    """
    id_, benches = stored.id, server.benches
    feed, journal = benches.feeds[id_], stored.new_journal()
    created = await asyncio.to_thread(journal.event, 1)
    assert isinstance(created, events.Created)
    ids: Mapping[str, str] | None = None
    shown: list[object] = [None, None]
    version, status_due = -1, 0.0
    while not benches.is_closing:
        # The snapshots are taken first, so that they never tell of an event that is yet to come.
        if version != feed.version or monotonic() > status_due:
            version, status_due = feed.version, monotonic() + IDLE_S
            status = await server.status(id_, caller)
        seen = prompts.view(server, id_, caller)
        if (new := feed.after(after)) is None:
            new = await asyncio.to_thread(journal.after, after, PAGE)
            status_due = 0.0 if new and new[-1][0] > status.seq else status_due
        is_behind = len(new) == PAGE  # so an erasure may lie beyond this page
        if ids is None or is_behind or any(isinstance(e, _CHANGE_THE_VAULT) for _, e in new):
            who = await asyncio.to_thread(journal.particulars) if caller.sees_crew else {}
            ids = crew_ids(who)
        after = new[-1][0] if new else after
        noted = [seq for seq, event in new if caller.sees_crew and events.note_of(event)]
        kept = await asyncio.to_thread(notes.read, journal, noted) if noted else {}
        records = RecordBuilder(created, ids, kept)
        items = [_item(seq, event, records, status.simulated) for seq, event in new]
        if is_behind:
            yield Batch(items, False)
            continue
        marks: list[object] = [(status.seq, status.state), vars(seen) | {"version": 0}]
        snapshots = Item("status", None, status), Item("sitting", None, seen)
        items += (
            item for item, was, now in zip(snapshots, shown, marks, strict=True) if was != now
        )
        shown = marks
        yield Batch(items, True)
        await feed.changed_since(version, IDLE_S if feed.status else POLL_S)


def _item(seq: int, event: events.Event, records: RecordBuilder, simulated: bool) -> Item:
    if isinstance(event, events.Attempt):
        return Item("attempt", seq, records.build(seq, event, simulated))
    reason = getattr(event, "reason", None)
    # An erasure's note is no reason, but a list of what is left to do.
    note = None if isinstance(event, events.Erased) else records.notes.get(seq)
    happening = Happening(
        seq=seq,
        at=event.at,
        kind=str(event.__struct_config__.tag),
        by=getattr(event, "by", None),
        reason=reason_text(events.words_of(reason), records.ids, note) if reason else None,
        withdraws=event.seq if isinstance(event, events.Withdrawn) else None,
    )
    return Item("journal", seq, happening)
