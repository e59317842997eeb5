"""What an evaluation can be made from: benches, corpora and profiles."""

from asyncio import to_thread
from typing import Annotated

from fastapi import Path

from biorig.api.bodies import Upload
from biorig.api.route import Routes, TheLab
from biorig.server import profiles
from biorig.server.auth import Right
from biorig.server.benches.config import NAME
from biorig.server.profiles import ProfileInfo, ProfileText
from biorig.server.server import BenchState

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
