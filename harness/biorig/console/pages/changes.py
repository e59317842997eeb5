"""The log of changes, and the forms that make them."""

from asyncio import to_thread
from dataclasses import replace

from fastapi import Response

from biorig.api.routes import amendments
from biorig.api.routes.amendments import Strike
from biorig.console.rendering import PAGE_SIZE, Paged, paged
from biorig.console.routing import EVALUATION, Folded, Framed, needs, pages
from biorig.lab.read import log
from biorig.method.log import Entry
from biorig.server.auth import Right

router = pages(Right.READ, EVALUATION)


@router.get("/changes")
async def changes(frame: Folded, find: str = "", page: int = 1, event: int = 0) -> Response:
    """Shows the log, the newest first. `event` turns to the page that has that event."""

    stored, named = frame.stored, frame.caller.sees_crew

    def pick() -> Paged[Entry]:
        entries = (log.search(stored, find, named) if find else log.log(stored, False))[::-1]
        later = sum(entry.seq > event for entry in entries) if event else 0
        shown = paged(entries, later // PAGE_SIZE + 1 if event else page)
        return replace(shown, rows=log.with_names(stored, shown.rows)) if named else shown

    entries, noted = await to_thread(pick), await to_thread(log.noted, stored)
    return await frame.render("changes.html", entries=entries, noted=noted, find=find, event=event)


@router.post("/changes/strike", dependencies=needs(Right.EVALUATE))
async def strike(frame: Framed, body: Strike) -> Response:
    striking = await amendments.strike(frame.server, frame.caller, frame.stored, body)
    return await frame.render("changes_struck.html", striking=striking)
