"""The profiles, and a new evaluation."""

from asyncio import to_thread
from functools import cache

from fastapi import Request, Response

from biorig.api import bodies
from biorig.api.bodies import Upload
from biorig.api.route import TheServer
from biorig.api.routes import catalogue, evaluations
from biorig.api.routes.catalogue import Key
from biorig.api.routes.evaluations import NewEvaluation
from biorig.console.pages import quotes
from biorig.console.rendering import render
from biorig.console.routing import needs, pages
from biorig.files.mobile import MobileTable
from biorig.lab.setup import templates
from biorig.method.job import Job
from biorig.method.profile.revision import CHANGED_COPY
from biorig.method.vocabulary import Level
from biorig.server import profiles
from biorig.server.auth import Right
from biorig.server.server import Server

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
    found = await catalogue.get_profile(server, key)
    obstacle = await to_thread(_obstacle, server, key)
    form = await quotes.form(server, (test.presentation for test in found.plan.tests))
    shown = {"profile": found, "obstacle": obstacle, "quote_form": form}
    return await render(request, "profile.html", 200, **shown)


def _obstacle(server: Server, key: str) -> str | None:
    return profiles.obstacle(server.config, profiles.parsed(profiles.file_of(server.store, key)))


@router.get("/profile-editor", dependencies=needs(Right.EVALUATE))
async def editor(
    request: Request, server: TheServer, source: bodies.Key | None = None, copy: bool = False
) -> Response:
    """Edits the profile `source`, or a copy of it, or a new one."""
    found = await catalogue.get_profile(server, source) if source else None
    return await render(
        request,
        "profile_editor.html",
        source=found,
        replaces=bool(found and not (copy or found.bundled)),
    )


@router.post("/profile-editor", dependencies=needs(Right.EVALUATE))
async def check_profile(request: Request, body: Upload) -> Response:
    plan = await catalogue.check_profile(body)
    is_renamed = plan.profile.startswith(CHANGED_COPY)
    return await render(request, "parts/profile_check.html", plan=plan, is_renamed=is_renamed)


@router.get("/new", dependencies=needs(Right.TEST))
async def new_evaluation(request: Request, server: TheServer, profile: str = "") -> Response:
    return await render(
        request,
        "new.html",
        profiles=await catalogue.list_profiles(server),
        bundled=await to_thread(_bundled),
        chosen=profile,
        levels=Level,
        quote_form=await quotes.form(server),
        job=Job(),
        mobile_keys=MobileTable.model_fields,
        benches=server.bench_states(),
        earlier=await evaluations.list_evaluations(server),
    )


@router.post("/new", dependencies=needs(Right.TEST))
async def check(request: Request, server: TheServer, body: NewEvaluation) -> Response:
    """Shows the plan of the profile as it is now, whose version Create then carries."""
    version = None
    if isinstance(body.profile, str):
        version = profiles.version_of(await to_thread(profiles.file_of, server.store, body.profile))
    plan = await evaluations.check_evaluation(
        server, body.model_copy(update={"profile_version": version})
    )
    return await render(request, "parts/new_check.html", plan=plan, version=version)
