"""Server-sent events. An event's id is its seq in the journal, so a stream resumes with no gap."""

from asyncio import to_thread
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from time import monotonic
from typing import Annotated

from fastapi import Header, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from msgspec import json

from harness.api.gate import identify
from harness.api.routing import MAX_SEQ, Id, Routes, TheLab, Who
from harness.errors import BadInput, CannotWork
from harness.lab.server import following
from harness.lab.server.access import Right

MAX_STREAMS = 500
CHECK_EVERY_S = 5  # whether the token is still in force; an idle stream then gets a comment

routes = Routes("events")

_open: set[object] = set()


@routes("GET /evaluations/{id}/events", Right.READ, media=("text/event-stream",))
async def stream_events(
    lab: TheLab,
    caller: Who,
    id_: Id,
    request: Request,
    after: Annotated[int, Query(ge=0, le=MAX_SEQ, description="The last seq that is known.")] = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=MAX_SEQ)] = None,
    follow: Annotated[bool, Query(description="Otherwise it ends once it has caught up.")] = True,
) -> Response:
    """Every event, as `attempt` (AttemptRecord) or `journal` (Happening), once it is on disk.

    Between them come `status` (Status) and `sitting` (SittingView), with no id, when they change.
    """
    after = after if last_event_id is None else last_event_id
    if after and not await to_thread(lab.journal(id_).event, after):
        raise BadInput(f"the journal has no event {after}; begin again from 0")
    if len(_open) >= MAX_STREAMS:
        raise HTTPException(429, f"{MAX_STREAMS} streams are open already; close some")

    async def frames() -> AsyncIterator[bytes]:
        check_due = monotonic() + CHECK_EVERY_S
        _open.add(mine := object())
        try:
            yield b"retry: 1000\n\n"
            with suppress(CannotWork):  # the client comes back, and is then told
                async with aclosing(following.follow(lab, id_, caller, after)) as batches:
                    async for batch in batches:
                        if monotonic() > check_due:
                            if not await identify(request, lab):
                                return
                            check_due = monotonic() + CHECK_EVERY_S
                            yield b":\n\n"
                        if batch.items:
                            yield b"".join(map(_frame, batch.items))
                        if batch.has_caught_up and not follow:
                            return
        finally:
            _open.remove(mine)

    return StreamingResponse(frames(), 200, {"X-Accel-Buffering": "no"}, "text/event-stream")


def _frame(item: following.Item) -> bytes:
    id_ = b"" if item.seq is None else b"id: %d\n" % item.seq
    return b"event: %s\n%sdata: %s\n\n" % (item.kind.encode(), id_, json.encode(item.data))
