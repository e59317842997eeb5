"""The OPERATORs' queue.

It shows one case at a time, and is never live: a case that appeared as its TRIAL was made would
tell who had presented what. Of the evaluation, its templates get only the id and its marks.
"""

from asyncio import to_thread

from fastapi import Request, Response

from biorig.api.bodies import Upload
from biorig.api.route import Stored, TheServer, Who
from biorig.api.routes import reviews
from biorig.api.routes.evaluations import list_evaluations
from biorig.console.rendering import render
from biorig.console.routing import pages
from biorig.server import assignments
from biorig.server.auth import Right

router = pages(Right.REVIEW, "/review")


@router.get("")
async def queues(request: Request, server: TheServer) -> Response:
    listed = await list_evaluations(server)
    waiting = [(e.id, e.pending, e.simulated, e.imported) for e in listed if e.pending]
    return await render(request, "queues.html", queues=waiting)


@router.get("/{id}")
async def queue(
    request: Request,
    server: TheServer,
    caller: Who,
    stored: Stored,
    find: str = "",
    after: str = "",
) -> Response:
    """Gives the caller a case: the one to `find`, their own, or the next after that ticket."""
    find = find.strip()
    assignment = await to_thread(assignments.take, server.leases, stored, caller, find, after)
    status = await server.status(stored.id, caller)
    marks = {"simulated": status.simulated, "imported": status.imported}
    return await render(
        request, "queue.html", id=stored.id, assignment=assignment, find=find, **marks
    )


@router.post("/{id}")
async def import_rulings(
    request: Request, server: TheServer, caller: Who, stored: Stored, body: Upload
) -> Response:
    taken = await reviews.import_rulings(server, caller, stored, body)
    return await render(request, "parts/taken.html", taken=taken)
