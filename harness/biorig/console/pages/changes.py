"""Open points, amendments, and the log of who did what."""

from asyncio import to_thread
from dataclasses import replace

from fastapi import Response

from biorig.api.bodies import Strike
from biorig.api.routes import amendments
from biorig.console.paging import paged
from biorig.console.routing import EVALUATION, Framed, needs, pages
from biorig.lab.read import log
from biorig.server.auth import Right

router = pages(Right.READ, EVALUATION)


@router.get("/points")
async def points(frame: Framed, page: int = 1) -> Response:
    status = frame.status
    rows = [*((p, None) for p in status.open_points), *((r.point, r) for r in status.ruled_points)]
    return await frame.render("points.html", points=paged(rows, page))


@router.get("/changes")
async def changes(frame: Framed, page: int = 1) -> Response:
    shown = paged((await to_thread(log.log, frame.stored, named=False))[::-1], page)
    if frame.caller.sees_crew:
        shown = replace(shown, rows=await to_thread(log.with_names, frame.stored, shown.rows))
    noted = await to_thread(log.noted, frame.stored)
    return await frame.render("changes.html", entries=shown, noted=noted)


@router.post("/changes/strike", dependencies=needs(Right.EVALUATE))
async def strike(frame: Framed, body: Strike) -> Response:
    striking = await amendments.strike(frame.server, frame.caller, frame.stored, body)
    return await frame.render("changes_struck.html", striking=striking)
