"""What an evaluation can be made from: benches, corpora and profiles."""

from asyncio import to_thread
from typing import Annotated

from fastapi import Path

from harness.api.bodies import Upload
from harness.api.routing import Routes, TheLab
from harness.lab.server import profiles
from harness.lab.server.access import Right
from harness.lab.server.config import NAME
from harness.lab.server.lab import BenchState
from harness.lab.server.profiles import ProfileInfo, ProfileText

routes = Routes("catalogue")

Key = Annotated[str, Path(pattern=NAME)]


@routes("GET /benches", Right.READ)
async def list_benches(lab: TheLab) -> list[BenchState]:
    """This server's, each with the evaluation that holds it and those that wait."""
    return lab.bench_states()


@routes("GET /corpora", Right.READ)
async def list_corpora(lab: TheLab) -> list[str]:
    """The names that a profile's technology TESTs can use."""
    return list(lab.config.file.corpus)


@routes("GET /profiles", Right.READ)
async def list_profiles(lab: TheLab) -> list[ProfileInfo]:
    return await to_thread(profiles.listed, lab.store)


@routes("GET /profiles/{key}", Right.READ)
async def get_profile(lab: TheLab, key: Key) -> ProfileText:
    return await to_thread(profiles.read, lab.store, key)


@routes("PUT /profiles/{key}", Right.EVALUATE)
async def put_profile(lab: TheLab, key: Key, body: Upload) -> ProfileText:
    """Checks and stores it. Evaluations that have begun keep their own copy."""
    return await to_thread(profiles.put, lab.store, key, body.data)
