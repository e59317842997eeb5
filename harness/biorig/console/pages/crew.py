"""The crew: what is due for whom, and erasing a person."""

from asyncio import to_thread
from collections import defaultdict

from fastapi import Response

from biorig.api.routes import amendments, evaluations
from biorig.api.routes.amendments import ChangeOfPerson
from biorig.console.rendering import is_found, paged
from biorig.console.routing import EVALUATION, Folded, Framed, needs, pages
from biorig.lab.privacy import leftovers
from biorig.method.plan.outstanding import IN_WORDS
from biorig.server.auth import Right

router = pages(Right.TEST, EVALUATION)


@router.get("/crew")
async def crew(frame: Folded, find: str = "", page: int = 1) -> Response:
    members = await evaluations.get_crew(frame.caller, frame.stored)
    overview, due = await evaluations.get_outstanding(frame.stored), defaultdict(list)
    for block in overview.blocks:
        due[block.subject].append(block)
    found = [each for each in members if is_found(find, each.id, each.person, each.pseudonym)]
    return await frame.render(
        "crew.html",
        members=paged(found, page),
        erased=len(await to_thread(leftovers.erasures, frame.stored)),
        could_not_enrol=set(overview.could_not_enrol),
        due=due,
        reserves=set(overview.reserves),
        make_up=overview.make_up,
        to_enrol=set(overview.to_enrol),
        waits=IN_WORDS,
        find=find,
    )


@router.post("/crew/erase", dependencies=needs(Right.EVALUATE))
async def erase(frame: Framed, body: ChangeOfPerson) -> Response:
    erasure = await amendments.erase(frame.server, frame.caller, frame.stored, body)
    return await frame.render("crew_erased.html", erasure=erasure)


@router.get("/erasures", dependencies=needs(Right.EVALUATE))
async def erasures(frame: Framed) -> Response:
    past = await to_thread(leftovers.erasures, frame.stored)
    return await frame.render("erasures.html", erasures=past)
