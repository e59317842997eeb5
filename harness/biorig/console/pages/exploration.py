"""The time on each species, and the work outside the plan."""

from asyncio import to_thread

from fastapi import Response

from biorig.console.rendering import paged
from biorig.console.routing import EVALUATION, Folded, pages
from biorig.lab.read.exploration import choices, exploration
from biorig.server.auth import Right

router = pages(Right.READ, EVALUATION)


@router.get("/exploration")
async def time_and_exploration(frame: Folded, page: int = 1) -> Response:
    stints = await to_thread(exploration, frame.stored, frame.caller.sees_crew)
    return await frame.render(
        "exploration.html",
        stints=paged(stints[::-1], page),
        choices=await to_thread(choices, frame.stored),
        benches=frame.server.config.benches.values(),
    )
