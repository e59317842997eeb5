"""The ATTEMPT log, and each one's trace."""

from asyncio import to_thread
from typing import Annotated, Literal

from fastapi import Query, Response

from biorig.api.route import MAX_SEQ, Seq
from biorig.api.routes import evaluations
from biorig.console.paging import PAGE_SIZE
from biorig.console.routing import EVALUATION, Framed, pages
from biorig.lab.read import views
from biorig.method.vocabulary import Outcome, Role
from biorig.server.auth import Right

router = pages(Right.READ, EVALUATION + "/attempts")


@router.get("")
async def attempts(
    frame: Framed,
    test: str = "",
    setting: str = "",
    subject: str = "",
    role: Role | Literal[""] = "",
    outcome: Outcome | Literal[""] = "",
    before: Annotated[int | None, Query(ge=1, le=MAX_SEQ)] = None,
) -> Response:
    wanted = views.Filter(
        test or None, setting or None, subject.strip() or None, role or None, outcome or None
    )
    given = frame.lab.store, frame.id, frame.caller.sees_crew, wanted, before, PAGE_SIZE
    page = await to_thread(views.attempts, *given, newest_first=True)
    return await frame.render(
        "attempts.html", page=page, wanted=vars(wanted), before=before, roles=Role, outcomes=Outcome
    )


@router.get("/{seq}")
async def attempt(frame: Framed, seq: Seq) -> Response:
    lab, caller, id_ = frame.lab, frame.caller, frame.id
    record = await evaluations.get_attempt(lab, caller, id_, seq)
    trace = await evaluations.get_trace(lab, id_, seq)
    pictures = await evaluations.list_pictures(lab, id_, seq) if caller.may(Right.EVALUATE) else []
    has_note = seq in await to_thread(views.noted, lab.store, id_)
    return await frame.render(
        "attempt.html", attempt=record, trace=trace, pictures=pictures, has_note=has_note
    )
