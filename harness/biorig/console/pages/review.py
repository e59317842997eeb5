"""The OPERATORs' queue.

It shows one case at a time, and is never live: a case that appeared as its TRIAL was made would
tell who had presented what. Of the evaluation, its templates get only the id and `simulated`.
"""

from fastapi import Request, Response

from biorig.api.bodies import Upload
from biorig.api.route import Stored, TheServer, Who
from biorig.api.routes import reviews
from biorig.api.routes.evaluations import list_evaluations
from biorig.console.rendering import render
from biorig.console.routing import pages
from biorig.server.auth import Right

router = pages(Right.REVIEW, "/review")


@router.get("")
async def queues(request: Request, server: TheServer) -> Response:
    waiting = [(e.id, e.pending, e.simulated) for e in await list_evaluations(server) if e.pending]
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
    """Shows the case after the ticket `after`, in the queue's shuffled order."""
    cases, find = await reviews.get_queue(stored), find.strip()
    if find:
        shown = [case for case in cases if find in (case.ticket, case.transaction)]
    else:
        shown = [case for case in cases if case.ticket > after] or cases
    return await render(
        request,
        "queue.html",
        id=stored.id,
        simulated=(await server.status(stored.id, caller)).simulated,
        waiting=len(cases),
        case=next(iter(shown), None),
        find=find,
    )


@router.post("/{id}")
async def import_rulings(
    request: Request, server: TheServer, caller: Who, stored: Stored, body: Upload
) -> Response:
    taken = await reviews.import_rulings(server, caller, stored, body)
    return await render(request, "parts/taken.html", taken=taken)
