"""The bench screen."""

from asyncio import to_thread
from collections import defaultdict
from dataclasses import replace

from fastapi import Response
from msgspec import json

from biorig.api.route import Stored, TheServer, Who
from biorig.api.routes import evaluations
from biorig.console.routing import EVALUATION, Folded, pages
from biorig.lab.read.exploration import choices
from biorig.method.vocabulary import Consent
from biorig.server import prompts
from biorig.server.auth import Right
from biorig.server.benches import standing

router = pages(Right.TEST, EVALUATION)


@router.get("/bench")
async def bench(frame: Folded) -> Response:
    is_refresh = "x-refresh" in frame.request.headers  # the script asks for that by itself
    at_first = b"" if is_refresh else await _standing(frame.server, frame.caller, frame.stored)
    benches = frame.server.config.benches.values()
    is_unattended = frame.bench and not frame.bench.attended  # so nobody can be asked for them
    settings = await to_thread(choices, frame.stored)
    return await frame.render(
        "bench.html",
        benches=benches,
        standing=at_first.decode(),
        has_attacker=any(kind.takes_attacker for kind in frame.kinds),
        to_explore=[each for each in settings if each.can_be_explored],
        conditions=await to_thread(_conditions, frame.stored) if is_unattended else {},
    )


@router.get("/bench/standing")
async def get_standing(server: TheServer, caller: Who, stored: Stored) -> Response:
    return Response(await _standing(server, caller, stored), media_type="application/json")


@router.get("/bench/people")
async def people(caller: Who, stored: Stored) -> Response:
    """Lists each person who has consented, with the ids of their SUBJECTs."""
    willing = defaultdict(list)
    for member in await evaluations.get_crew(caller, stored):
        if member.consent is Consent.GIVEN:
            willing[member.person].append(member.id)
    return Response(json.encode([*willing.items()]), media_type="application/json")


def _conditions(stored: Stored) -> dict[str, str]:
    """Returns what each condition of the profile allows, by its name."""
    with stored.loaded() as loaded:
        settings = (setting for test in loaded.evaluation.profile.test for setting in test.settings)
        return {each.name: each.allowed for setting in settings for each in setting.conditions}


async def _standing(server: TheServer, caller: Who, stored: Stored) -> bytes:
    # The sitting first: should it change meanwhile, its mark is the older, and is refused.
    seen, sitting = prompts.view(server, stored.id, caller), server.benches.sittings.get(stored.id)
    found = await to_thread(standing.read, stored, sitting, caller.actor)
    hide, last = server.hide.all, found.last  # a sitting at the command line journals its paths
    if last and last.reason:
        last = replace(last, reason=hide(last.reason))
    hidden = {"last": last, "stopped_by": found.stopped_by and hide(found.stopped_by)}
    return json.encode(vars(found) | hidden | {"sitting": seen})
