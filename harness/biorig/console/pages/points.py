"""The open points, and the rulings on them."""

from fastapi import Response

from biorig.console.rendering import paged
from biorig.console.routing import EVALUATION, Framed, pages
from biorig.server.auth import Right

router = pages(Right.READ, EVALUATION)


@router.get("/points")
async def points(frame: Framed, page: int = 1) -> Response:
    status = frame.status
    rows = [*((p, None) for p in status.open_points), *((r.point, r) for r in status.ruled_points)]
    return await frame.render("points.html", points=paged(rows, page))
