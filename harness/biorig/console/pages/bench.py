"""The pages for work on an evaluation: its bench, crew, open points and changes."""

from asyncio import to_thread
from collections import defaultdict
from dataclasses import replace

from fastapi import Response

from biorig.api.bodies import ChangeOfPerson, Strike
from biorig.api.routes import amendments, evaluations
from biorig.console.rendering import is_found, paged
from biorig.console.routing import EVALUATION, Framed, needs, pages
from biorig.lab.read import log
from biorig.method.plan.outstanding import IN_WORDS
from biorig.method.vocabulary import Consent
from biorig.server.auth import Right

router = pages(Right.TEST, EVALUATION)


@router.get("/bench")
async def bench(frame: Framed) -> Response:
    return await frame.render("bench.html", benches=frame.server.config.benches.values())


@router.get("/bench/people")
async def people(frame: Framed) -> Response:
    members = await evaluations.get_crew(frame.caller, frame.stored)
    willing = dict.fromkeys(each.person for each in members if each.consent is Consent.GIVEN)
    return await frame.render("bench_people.html", people=willing)


@router.get("/crew")
async def crew(frame: Framed, find: str = "", page: int = 1) -> Response:
    members = await evaluations.get_crew(frame.caller, frame.stored)
    overview, due = await evaluations.get_outstanding(frame.stored), defaultdict(list)
    for block in overview.blocks:
        due[block.subject].append(block)
    return await frame.render(
        "crew.html",
        members=paged([each for each in members if is_found(find, each.id, each.person)], page),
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


changes_router = pages(Right.READ, EVALUATION)


@changes_router.get("/points")
async def points(frame: Framed, page: int = 1) -> Response:
    status = frame.status
    rows = [*((p, None) for p in status.open_points), *((r.point, r) for r in status.ruled_points)]
    return await frame.render("points.html", points=paged(rows, page))


@changes_router.get("/changes")
async def changes(frame: Framed, page: int = 1) -> Response:
    shown = paged((await to_thread(log.log, frame.stored, named=False))[::-1], page)
    if frame.caller.sees_crew:
        shown = replace(shown, rows=await to_thread(log.with_names, frame.stored, shown.rows))
    noted = await to_thread(log.noted, frame.stored)
    return await frame.render("changes.html", entries=shown, noted=noted)


@changes_router.post("/changes/strike", dependencies=needs(Right.EVALUATE))
async def strike(frame: Framed, body: Strike) -> Response:
    striking = await amendments.strike(frame.server, frame.caller, frame.stored, body)
    return await frame.render("changes_struck.html", striking=striking)
