"""The bench screen."""

from fastapi import Response

from biorig.api.routes import evaluations
from biorig.console.routing import EVALUATION, Framed, pages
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
