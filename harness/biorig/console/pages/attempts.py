"""The list of ATTEMPTs, and the page of each."""

from asyncio import to_thread
from typing import Annotated, Literal

from fastapi import Query, Response

from biorig.api.route import MAX_SEQ, Seq
from biorig.api.routes import attempts as api
from biorig.console.rendering import PAGE_SIZE
from biorig.console.routing import EVALUATION, Framed, pages
from biorig.lab.read import log
from biorig.lab.read.attempts import Filter
from biorig.lab.read.attempts import page as page_of
from biorig.method.vocabulary import Outcome, Role
from biorig.server.auth import Right

router = pages(Right.READ, EVALUATION)


@router.get("/attempts")
async def attempts(
    frame: Framed,
    test: str = "",
    setting: str = "",
    subject: str = "",
    role: Role | Literal[""] = "",
    outcome: Outcome | Literal[""] = "",
    before: Annotated[int | None, Query(ge=1, le=MAX_SEQ)] = None,
) -> Response:
    wanted = Filter(
        test or None, setting or None, subject.strip() or None, role or None, outcome or None
    )
    given = frame.stored, frame.caller.sees_crew, wanted, before, PAGE_SIZE
    page = await to_thread(page_of, *given, newest_first=True)
    return await frame.render(
        "attempts.html", page=page, wanted=vars(wanted), before=before, roles=Role, outcomes=Outcome
    )


@router.get("/attempts/{seq}")
async def attempt(frame: Framed, seq: Seq) -> Response:
    caller, stored = frame.caller, frame.stored
    record = await api.get_attempt(caller, stored, seq)
    trace = await api.get_trace(stored, seq)
    pictures = await api.list_pictures(stored, seq) if caller.may(Right.EVALUATE) else []
    has_note = seq in await to_thread(log.noted, stored)
    return await frame.render(
        "attempt.html", attempt=record, trace=trace, pictures=pictures, has_note=has_note
    )
