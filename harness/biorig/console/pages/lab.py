"""The pages that are not about one evaluation: signing in, the overview, and a new one."""

import re
from asyncio import to_thread
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from biorig.api.bodies import NewEvaluation, NewToken
from biorig.api.route import TheServer, Who
from biorig.api.routes import auth, evaluations
from biorig.api.routes.evaluations import Key, list_evaluations
from biorig.console.rendering import is_found, paged, render
from biorig.console.routing import needs, pages
from biorig.lab.setup import templates
from biorig.method.vocabulary import Level
from biorig.server import prompts
from biorig.server.auth import Right
from biorig.store.tokens import Access

public = APIRouter()

_OWN_PAGE = re.compile(r"/(?!/)[\w%/?=&.+~-]*")


@public.get("/sign-in")
async def sign_in(request: Request, then: Annotated[str, Query(alias="next")] = "/") -> Response:
    return await render(request, "sign_in.html", then=then if _OWN_PAGE.fullmatch(then) else "/")


@public.get("/tokens", dependencies=needs(Right.ADMINISTER))
async def tokens(request: Request, server: TheServer) -> Response:
    return await render(request, "tokens.html", tokens=await auth.list_tokens(server), roles=Access)


@public.post("/tokens", dependencies=needs(Right.ADMINISTER))
async def new_token(request: Request, server: TheServer, body: NewToken) -> Response:
    secret = await auth.create_token(server, body)
    return await render(request, "parts/token.html", secret=secret, name=body.name)


home = pages(Right.SIGN_IN)


@home.get("/")
async def overview(
    request: Request, server: TheServer, caller: Who, find: str = "", page: int = 1
) -> Response:
    if not caller.may(Right.READ):
        return RedirectResponse("/review", 303)
    benches, listed = server.bench_states(), await list_evaluations(server)
    found = [e for e in listed if is_found(find, e.id, e.toe, e.profile, e.state)]
    return await render(
        request,
        "overview.html",
        benches=benches,
        sittings={b.name: prompts.view(server, b.holder, caller) for b in benches if b.holder},
        by_id={each.id: each for each in listed},
        evaluations=paged(found, page),
        find=find,
    )


router = pages(Right.READ)


@cache
def _bundled() -> dict[str, templates.Bundled]:
    return {each.id: each for each in templates.profiles()}


@router.get("/profiles")
async def list_profiles(request: Request, server: TheServer) -> Response:
    listed, bundled = await evaluations.list_profiles(server), await to_thread(_bundled)
    return await render(request, "profiles.html", profiles=listed, bundled=bundled)


@router.get("/profiles/{key}")
async def profile(request: Request, server: TheServer, key: Key) -> Response:
    return await render(request, "profile.html", profile=await evaluations.get_profile(server, key))


@router.get("/new", dependencies=needs(Right.TEST))
async def new_evaluation(request: Request, server: TheServer, profile: str = "") -> Response:
    return await render(
        request,
        "new.html",
        profiles=await evaluations.list_profiles(server),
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
