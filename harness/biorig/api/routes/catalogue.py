"""The benches, corpora and profiles from which an evaluation is made."""

from asyncio import to_thread
from typing import Annotated

from fastapi import Path, Response
from pydantic import Field

from biorig.api import bodies
from biorig.api.bodies import Body, Upload
from biorig.api.downloads import MEDIA, download
from biorig.api.route import Routes, TheServer
from biorig.lab.setup.check import Plan
from biorig.server import profiles
from biorig.server.auth import Right
from biorig.server.benches.config import NAME
from biorig.server.profiles import NO_VERSION, ProfileInfo, ProfileText
from biorig.server.server import BenchState

routes = Routes("catalogue")

Key = Annotated[str, Path(pattern=NAME)]


class SeenVersion(Body):
    seen: Annotated[
        bodies.Key | None,
        Field(description=f"The key's `version` as seen, or `{NO_VERSION}`. Another is refused."),
    ] = None


class ProfileFile(Upload, SeenVersion):
    pass


@routes("GET /benches", Right.READ)
async def list_benches(server: TheServer) -> list[BenchState]:
    """This server's, each with the evaluation that holds it and those that wait."""
    return server.bench_states()


@routes("GET /corpora", Right.READ)
async def list_corpora(server: TheServer) -> list[str]:
    """The names that a profile's technology TESTs can use."""
    return list(server.config.file.corpus)


@routes("GET /profiles", Right.READ)
async def list_profiles(server: TheServer) -> list[ProfileInfo]:
    return await to_thread(profiles.listed, server.store, server.config)


@routes("GET /profiles/{key}", Right.READ)
async def get_profile(server: TheServer, key: Key) -> ProfileText:
    return await to_thread(profiles.described, server.store, key)


@routes("GET /profiles/{key}/file", Right.READ, media=(MEDIA[".toml"],))
async def get_profile_file(server: TheServer, key: Key) -> Response:
    """Byte for byte as it was stored."""
    return download("profile.toml", await to_thread(profiles.file_of, server.store, key), key)


@routes("POST /profile-plans", Right.EVALUATE)
async def check_profile(body: Upload) -> Plan:
    """Checks a profile, and stores nothing."""
    return await to_thread(profiles.plan, body.data)


@routes("PUT /profiles/{key}", Right.EVALUATE)
async def put_profile(server: TheServer, key: Key, body: ProfileFile) -> ProfileText:
    """Checks and stores it. Evaluations that have begun keep their own copy."""
    return await to_thread(profiles.save, server.store, key, body.data, body.seen)


@routes("DELETE /profiles/{key}", Right.EVALUATE, 204)
async def delete_profile(server: TheServer, key: Key, body: SeenVersion | None = None) -> Response:
    """One of the lab's own. Evaluations that have begun keep their own copy."""
    await to_thread(profiles.delete, server.store, key, body.seen if body else None)
    return Response(status_code=204)
