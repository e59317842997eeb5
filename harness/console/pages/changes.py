"""Open points, amendments, and the log of who did what."""

from asyncio import to_thread
from dataclasses import replace

from fastapi import Response

from harness.console.paging import paged
from harness.console.routing import EVALUATION, Framed, pages
from harness.lab.server import views
from harness.lab.server.access import Right

router = pages(Right.READ, EVALUATION)


@router.get("/points")
async def points(frame: Framed, page: int = 1) -> Response:
    status = frame.status
    rows = [*((p, None) for p in status.open_points), *((r.point, r) for r in status.ruled_points)]
    return await frame.render("points.html", points=paged(rows, page))


@router.get("/changes")
async def changes(frame: Framed, page: int = 1) -> Response:
    store = frame.lab.store
    shown = paged((await to_thread(views.log, store, frame.id, named=False))[::-1], page)
    if frame.caller.sees_crew:
        shown = replace(shown, rows=await to_thread(views.with_names, store, frame.id, shown.rows))
    return await frame.render("changes.html", entries=shown)
