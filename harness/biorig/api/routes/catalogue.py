"""The benches, corpora and profiles from which an evaluation is made."""

from asyncio import to_thread
from typing import Annotated

from fastapi import Path

from biorig.api.bodies import Upload
from biorig.api.route import Routes, TheServer
from biorig.server import documents
from biorig.server.auth import Right
from biorig.server.benches.config import NAME
from biorig.server.documents import ProfileInfo, ProfileText
from biorig.server.server import BenchState

routes = Routes("catalogue")

Key = Annotated[str, Path(pattern=NAME)]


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
    return await to_thread(documents.listed_profiles, server.store)


@routes("GET /profiles/{key}", Right.READ)
async def get_profile(server: TheServer, key: Key) -> ProfileText:
    return await to_thread(documents.profile_text, server.store, key)


@routes("PUT /profiles/{key}", Right.EVALUATE)
async def put_profile(server: TheServer, key: Key, body: Upload) -> ProfileText:
    """Checks and stores it. Evaluations that have begun keep their own copy."""
    return await to_thread(documents.store_profile, server.store, key, body.data)
