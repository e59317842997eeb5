"""Open points, amendments, and the log of who did what."""

from fastapi import Response

from harness.api import evaluations
from harness.console.paging import paged
from harness.console.routing import EVALUATION, Framed, pages
from harness.lab.server.access import Right

router = pages(Right.READ, EVALUATION)


@router.get("/points")
async def points(frame: Framed, page: int = 1) -> Response:
    status = frame.status
    rows = [*((p, None) for p in status.open_points), *((r.point, r) for r in status.ruled_points)]
    return await frame.render("points.html", points=paged(rows, page))


@router.get("/changes")
async def changes(frame: Framed, page: int = 1) -> Response:
    entries = await evaluations.get_log(frame.lab, frame.caller, frame.id)
    return await frame.render("changes.html", entries=paged(entries[::-1], page))
