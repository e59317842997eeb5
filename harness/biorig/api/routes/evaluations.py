"""Creating and reading evaluations, and the benches, corpora and profiles to make them from."""

from asyncio import to_thread
from typing import Annotated

from fastapi import Path, Query, Response

from biorig.api.bodies import NewEvaluation, Upload
from biorig.api.route import MAX_SEQ, Routes, Seq, Stored, TheServer, Who
from biorig.errors import NotFound
from biorig.lab.core.attempt_record import AttemptRecord
from biorig.lab.read import attachments, attempts, crew
from biorig.lab.read.attempts import AttemptPage
from biorig.lab.read.crew import CrewMember, Overview
from biorig.lab.read.grid import Grid, grids
from biorig.lab.read.log import log
from biorig.lab.setup.check import Plan
from biorig.method.log import Entry
from biorig.method.status import Status
from biorig.method.vocabulary import Outcome, Role
from biorig.plugin.sample import OPAQUE, SUFFIXES
from biorig.plugin.trace import TraceLine
from biorig.server import documents
from biorig.server.auth import Right
from biorig.server.benches.config import NAME
from biorig.server.documents import ProfileInfo, ProfileText
from biorig.server.server import BenchState, Listed

MAX_PAGE = 1_000

routes = Routes("evaluations")


@routes("GET /evaluations", Right.READ)
async def list_evaluations(server: TheServer) -> list[Listed]:
    """All in the store, the newest first."""
    return await to_thread(server.listed)


@routes("POST /plans", Right.TEST)
async def check_evaluation(server: TheServer, body: NewEvaluation) -> Plan:
    """Checks the documents of a new evaluation, and stores nothing."""
    return await to_thread(documents.plan, server.store, server.config, body.bench, body.documents)


@routes("POST /evaluations", Right.TEST, 201)
async def create_evaluation(server: TheServer, caller: Who, body: NewEvaluation) -> Plan:
    """It is then `ready`. The crew table goes into the vault, and is kept nowhere else."""
    given = body.bench, body.documents, caller.actor
    return await to_thread(documents.create, server.store, server.config, *given)


@routes("GET /evaluations/{id}", Right.READ)
async def get_status(server: TheServer, caller: Who, stored: Stored) -> Status:
    """As `biorig status --json` gives it."""
    return await server.status(stored.id, caller)


@routes("GET /evaluations/{id}/grid", Right.READ)
async def get_grids(caller: Who, stored: Stored, test: str | None = None) -> list[Grid]:
    """SETTING by SUBJECT, for each scenario TEST."""
    return await to_thread(grids, stored, caller.sees_crew, test)


@routes("GET /evaluations/{id}/crew", Right.TEST)
async def get_crew(caller: Who, stored: Stored) -> list[CrewMember]:
    return await to_thread(crew.crew, stored, caller.may(Right.EVALUATE))


@routes("GET /evaluations/{id}/outstanding", Right.TEST)
async def get_outstanding(stored: Stored) -> Overview:
    """Who and what is still due."""
    return await to_thread(crew.outstanding, stored)


@routes("GET /evaluations/{id}/log", Right.READ)
async def get_log(caller: Who, stored: Stored) -> list[Entry]:
    """Every sitting, pause, measurement and amendment, with who and why."""
    return await to_thread(log, stored, caller.sees_crew)


@routes("GET /evaluations/{id}/attempts", Right.READ)
async def list_attempts(
    server: TheServer,
    caller: Who,
    stored: Stored,
    cursor: Annotated[int | None, Query(ge=0, le=MAX_SEQ, description="Beyond this seq.")] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
    newest_first: bool = False,
    test: str | None = None,
    setting: str | None = None,
    subject: str | None = None,
    role: Role | None = None,
    outcome: Outcome | None = None,
) -> AttemptPage:
    page = attempts.Filter(test, setting, subject, role, outcome), cursor, limit, newest_first
    found = await to_thread(attempts.page, stored, caller.sees_crew, *page)
    await to_thread(server.sending, stored.id, caller, found.attempts)
    return found


@routes("GET /evaluations/{id}/attempts/{seq}", Right.READ)
async def get_attempt(caller: Who, stored: Stored, seq: Seq) -> AttemptRecord:
    return await to_thread(attempts.attempt, stored, seq, caller.sees_crew)


@routes("GET /evaluations/{id}/attempts/{seq}/trace", Right.READ)
async def get_trace(stored: Stored, seq: Seq) -> list[TraceLine]:
    """The exchange with the device."""
    return await to_thread(attachments.trace, stored, seq)


@routes("GET /evaluations/{id}/attempts/{seq}/pictures", Right.EVALUATE)
async def list_pictures(stored: Stored, seq: Seq) -> list[str]:
    """Which of `sample` and `witness` are kept."""
    return list(await to_thread(attachments.kept_pictures, stored, seq))


@routes(
    "GET /evaluations/{id}/attempts/{seq}/pictures/{kind}",
    Right.EVALUATE,
    media=(*SUFFIXES, OPAQUE),
)
async def get_picture(stored: Stored, seq: Seq, kind: str) -> Response:
    kept = await to_thread(attachments.kept_pictures, stored, seq)
    if kind not in kept:
        raise NotFound(f"no such picture of ATTEMPT {seq} is kept")
    return Response(kept[kind].data, media_type=kept[kind].content_type)


catalogue = Routes("catalogue")

Key = Annotated[str, Path(pattern=NAME)]


@catalogue("GET /benches", Right.READ)
async def list_benches(server: TheServer) -> list[BenchState]:
    """This server's, each with the evaluation that holds it and those that wait."""
    return server.bench_states()


@catalogue("GET /corpora", Right.READ)
async def list_corpora(server: TheServer) -> list[str]:
    """The names that a profile's technology TESTs can use."""
    return list(server.config.file.corpus)


@catalogue("GET /profiles", Right.READ)
async def list_profiles(server: TheServer) -> list[ProfileInfo]:
    return await to_thread(documents.listed_profiles, server.store)


@catalogue("GET /profiles/{key}", Right.READ)
async def get_profile(server: TheServer, key: Key) -> ProfileText:
    return await to_thread(documents.profile_text, server.store, key)


@catalogue("PUT /profiles/{key}", Right.EVALUATE)
async def put_profile(server: TheServer, key: Key, body: Upload) -> ProfileText:
    """Checks and stores it. Evaluations that have begun keep their own copy."""
    return await to_thread(documents.store_profile, server.store, key, body.data)
