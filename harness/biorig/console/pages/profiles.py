"""The profiles, and a new evaluation."""

from asyncio import to_thread
from functools import cache

from fastapi import Request, Response

from biorig.api.route import TheServer
from biorig.api.routes import catalogue, evaluations
from biorig.api.routes.catalogue import Key
from biorig.api.routes.evaluations import NewEvaluation
from biorig.console.rendering import render
from biorig.console.routing import needs, pages
from biorig.lab.setup import templates
from biorig.method.vocabulary import Level
from biorig.server.auth import Right

router = pages(Right.READ)


@cache
def _bundled() -> dict[str, templates.Bundled]:
    return {each.id: each for each in templates.profiles()}


@router.get("/profiles")
async def list_profiles(request: Request, server: TheServer) -> Response:
    listed, bundled = await catalogue.list_profiles(server), await to_thread(_bundled)
    return await render(request, "profiles.html", profiles=listed, bundled=bundled)


@router.get("/profiles/{key}")
async def profile(request: Request, server: TheServer, key: Key) -> Response:
    return await render(request, "profile.html", profile=await catalogue.get_profile(server, key))


@router.get("/new", dependencies=needs(Right.TEST))
async def new_evaluation(request: Request, server: TheServer, profile: str = "") -> Response:
    return await render(
        request,
        "new.html",
        profiles=await catalogue.list_profiles(server),
        bundled=await to_thread(_bundled),
        chosen=profile,
        levels=Level,
        benches=server.bench_states(),
        earlier=await evaluations.list_evaluations(server),
    )


@router.post("/new", dependencies=needs(Right.TEST))
async def check(request: Request, server: TheServer, body: NewEvaluation) -> Response:
    plan = await evaluations.check_evaluation(server, body)
    return await render(request, "parts/plan.html", plan=plan)
