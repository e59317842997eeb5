"""The log of changes, and the forms that make them."""

from asyncio import to_thread
from dataclasses import replace

from fastapi import Response

from biorig.api.routes import amendments
from biorig.api.routes.amendments import Strike
from biorig.console.rendering import paged
from biorig.console.routing import EVALUATION, Framed, needs, pages
from biorig.lab.read import log
from biorig.server.auth import Right

router = pages(Right.READ, EVALUATION)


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
