"""Server-sent events. An event's id is its seq in the journal, so a stream resumes with no gap."""

from asyncio import to_thread
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from time import monotonic
from typing import Annotated

from fastapi import Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from msgspec import json
from starlette.types import Receive, Scope, Send

from biorig.api.middleware import identify
from biorig.api.problems import problem
from biorig.api.route import MAX_SEQ, Routes, Stored, TheServer, Who
from biorig.errors import BadInput, CannotWork
from biorig.server import event_stream
from biorig.server.auth import Right

MAX_STREAMS = 500
MAX_STREAMS_EACH = 200  # in one name, so that one client that leaks them leaves others some
CHECK_EVERY_S = 5  # whether the token is still in force; an idle stream then gets a comment

routes = Routes("events")


class _Stream(StreamingResponse):
    """A stream within the limits. It is checked and counted in one step, so none slips past."""

    def __init__(self, frames: AsyncIterator[bytes], name: str, streams: Counter[str]) -> None:
        super().__init__(frames, 200, {"X-Accel-Buffering": "no"}, "text/event-stream")
        self._name, self._streams = name, streams

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._streams.total() >= MAX_STREAMS or self._streams[self._name] >= MAX_STREAMS_EACH:
            detail = f"{MAX_STREAMS} streams may be open, and {MAX_STREAMS_EACH} in one name"
            return await problem(429, f"{detail}; close some")(scope, receive, send)
        self._streams[self._name] += 1
        try:
            return await super().__call__(scope, receive, send)
        finally:
            self._streams[self._name] -= 1


@routes("GET /evaluations/{id}/events", Right.READ, media=("text/event-stream",))
async def stream_events(
    server: TheServer,
    caller: Who,
    stored: Stored,
    request: Request,
    after: Annotated[int, Query(ge=0, le=MAX_SEQ, description="The last seq that is known.")] = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=MAX_SEQ)] = None,
    follow: Annotated[bool, Query(description="Otherwise it ends once it has caught up.")] = True,
) -> Response:
    """Every event, as `attempt` (AttemptRecord) or `journal` (Happening), once it is on disk.

    Between them come `status` (Status) and `sitting` (SittingView), with no id, when they change.
    """
    after = after if last_event_id is None else last_event_id
    with stored.journal() as journal:
        if after and not await to_thread(journal.event, after):
            raise BadInput(f"the journal has no event {after}; begin again from 0")

    async def frames() -> AsyncIterator[bytes]:
        check_due = monotonic() + CHECK_EVERY_S
        yield b"retry: 1000\n\n"
        with suppress(CannotWork):  # the client comes back, and is then told
            async with aclosing(event_stream.follow(server, stored, caller, after)) as batches:
                async for batch in batches:
                    if monotonic() > check_due:
                        if await identify(request, server) != caller:  # also by another role
                            return
                        check_due = monotonic() + CHECK_EVERY_S
                        yield b":\n\n"
                    if batch.items:
                        yield b"".join(map(_frame, batch.items))
                    if batch.has_caught_up and not follow:
                        return

    return _Stream(frames(), caller.name, request.app.state.streams)


def _frame(item: event_stream.Item) -> bytes:
    """Formats one event. Clients count on `id` before `data`, and FastAPI's own puts it after."""
    id_ = b"" if item.seq is None else b"id: %d\n" % item.seq
    return b"event: %s\n%sdata: %s\n\n" % (item.kind.encode(), id_, json.encode(item.data))
