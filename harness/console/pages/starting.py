"""Profiles, and making an evaluation from one."""

from asyncio import to_thread
from functools import cache

from fastapi import Request, Response

from harness.api import catalogue, evaluations
from harness.api.bodies import NewEvaluation
from harness.api.catalogue import Key
from harness.api.routing import TheLab
from harness.console.rendering import render
from harness.console.routing import needs, pages
from harness.lab import profiles
from harness.lab.server.access import Right
from harness.method.words import Level

router = pages(Right.READ)


@cache
def _bundled() -> dict[str, profiles.Bundled]:
    return {each.id: each for each in profiles.profiles()}


@router.get("/profiles")
async def list_profiles(request: Request, lab: TheLab) -> Response:
    listed, bundled = await catalogue.list_profiles(lab), await to_thread(_bundled)
    return await render(request, "profiles.html", profiles=listed, bundled=bundled)


@router.get("/profiles/{key}")
async def profile(request: Request, lab: TheLab, key: Key) -> Response:
    return await render(request, "profile.html", profile=await catalogue.get_profile(lab, key))


@router.get("/new", dependencies=needs(Right.TEST))
async def new_evaluation(request: Request, lab: TheLab, profile: str = "") -> Response:
    return await render(
        request,
        "new.html",
        profiles=await catalogue.list_profiles(lab),
        bundled=await to_thread(_bundled),
        chosen=profile,
        levels=Level,
        benches=lab.bench_states(),
        earlier=await evaluations.list_evaluations(lab),
    )


@router.post("/new", dependencies=needs(Right.TEST))
async def check(request: Request, lab: TheLab, body: NewEvaluation) -> Response:
    plan = await evaluations.check_evaluation(lab, body)
    return await render(request, "parts/plan.html", plan=plan)
