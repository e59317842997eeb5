"""Creating evaluations, and reading them."""

from asyncio import to_thread
from typing import Annotated

from fastapi import Query, Response

from biorig.api.bodies import NewEvaluation
from biorig.api.route import MAX_SEQ, Id, Routes, Seq, TheLab, Who
from biorig.errors import NotFound
from biorig.lab.core.attempt_record import AttemptRecord
from biorig.lab.read import attachments, outstanding, views
from biorig.lab.read.attachments import TraceLine
from biorig.lab.read.outstanding import Overview
from biorig.lab.read.views import AttemptPage, CrewMember, Grid
from biorig.lab.setup.check import Plan
from biorig.method.log import Entry
from biorig.method.status import Status
from biorig.method.vocabulary import Outcome, Role
from biorig.plugin.sample import OPAQUE, SUFFIXES
from biorig.server import documents
from biorig.server.auth import Right
from biorig.server.server import Listed

MAX_PAGE = 1_000

routes = Routes("evaluations")


@routes("GET /evaluations", Right.READ)
async def list_evaluations(lab: TheLab) -> list[Listed]:
    """All in the store, the newest first."""
    return await to_thread(lab.evaluations)


@routes("POST /plans", Right.TEST)
async def check_evaluation(lab: TheLab, body: NewEvaluation) -> Plan:
    """Checks the documents of a new evaluation, and stores nothing."""
    return await to_thread(documents.plan, lab.store, lab.config, body.bench, body.documents)


@routes("POST /evaluations", Right.TEST, 201)
async def create_evaluation(lab: TheLab, caller: Who, body: NewEvaluation) -> Plan:
    """It is then `ready`. The crew table goes into the vault, and is kept nowhere else."""
    given = body.bench, body.documents, caller.actor
    return await to_thread(documents.create, lab.store, lab.config, *given)


@routes("GET /evaluations/{id}", Right.READ)
async def get_status(lab: TheLab, caller: Who, id_: Id) -> Status:
    """As `biorig status --json` gives it."""
    return await lab.status(id_, caller)


@routes("GET /evaluations/{id}/grid", Right.READ)
async def get_grids(lab: TheLab, caller: Who, id_: Id, test: str | None = None) -> list[Grid]:
    """SETTING by SUBJECT, for each scenario TEST."""
    return await to_thread(views.grids, lab.store, id_, caller.sees_crew, test)


@routes("GET /evaluations/{id}/crew", Right.TEST)
async def get_crew(lab: TheLab, caller: Who, id_: Id) -> list[CrewMember]:
    return await to_thread(views.crew, lab.store, id_, caller.may(Right.EVALUATE))


@routes("GET /evaluations/{id}/outstanding", Right.TEST)
async def get_outstanding(lab: TheLab, id_: Id) -> Overview:
    """Who and what is still due."""
    return await to_thread(outstanding.outstanding, id_, lab.store)


@routes("GET /evaluations/{id}/log", Right.READ)
async def get_log(lab: TheLab, caller: Who, id_: Id) -> list[Entry]:
    """Every sitting, pause, measurement and amendment, with who and why."""
    return await to_thread(views.log, lab.store, id_, caller.sees_crew)


@routes("GET /evaluations/{id}/attempts", Right.READ)
async def list_attempts(
    lab: TheLab,
    caller: Who,
    id_: Id,
    cursor: Annotated[int | None, Query(ge=0, le=MAX_SEQ, description="Beyond this seq.")] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
    newest_first: bool = False,
    test: str | None = None,
    setting: str | None = None,
    subject: str | None = None,
    role: Role | None = None,
    outcome: Outcome | None = None,
) -> AttemptPage:
    page = views.Filter(test, setting, subject, role, outcome), cursor, limit, newest_first
    found = await to_thread(views.attempts, lab.store, id_, caller.sees_crew, *page)
    await to_thread(lab.sending, id_, caller, found.attempts)
    return found


@routes("GET /evaluations/{id}/attempts/{seq}", Right.READ)
async def get_attempt(lab: TheLab, caller: Who, id_: Id, seq: Seq) -> AttemptRecord:
    return await to_thread(views.attempt, lab.store, id_, caller.sees_crew, seq)


@routes("GET /evaluations/{id}/attempts/{seq}/trace", Right.READ)
async def get_trace(lab: TheLab, id_: Id, seq: Seq) -> list[TraceLine]:
    """The exchange with the device."""
    return await to_thread(attachments.trace, id_, lab.store, seq=seq)


@routes("GET /evaluations/{id}/attempts/{seq}/pictures", Right.EVALUATE)
async def list_pictures(lab: TheLab, id_: Id, seq: Seq) -> list[str]:
    """Which of `sample` and `witness` are kept."""
    return list(await to_thread(attachments.kept_pictures, id_, lab.store, seq=seq))


@routes(
    "GET /evaluations/{id}/attempts/{seq}/pictures/{kind}",
    Right.EVALUATE,
    media=(*SUFFIXES, OPAQUE),
)
async def get_picture(lab: TheLab, id_: Id, seq: Seq, kind: str) -> Response:
    kept = await to_thread(attachments.kept_pictures, id_, lab.store, seq=seq)
    if kind not in kept:
        raise NotFound(f"no such picture of ATTEMPT {seq} is kept")
    return Response(kept[kind].data, media_type=kept[kind].content_type)
