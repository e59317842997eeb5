"""The list of ATTEMPTs, and the page of each."""

from asyncio import to_thread
from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import BaseModel, Field

from biorig.api.route import MAX_SEQ, Seq
from biorig.api.routes import attempts as api
from biorig.console.rendering import PAGE_SIZE
from biorig.console.routing import EVALUATION, Framed, pages
from biorig.lab.read import attachments, log
from biorig.lab.read import attempts as listing
from biorig.lab.read.attempt_filter import Filter, Mark
from biorig.method.profile.kinds import PAD_ANSWERS
from biorig.method.status import Rate, Status
from biorig.method.verdict.trial_results import Standing
from biorig.method.vocabulary import Metric, Outcome, Role
from biorig.server.auth import Right

router = pages(Right.READ, EVALUATION)


class Form(BaseModel):
    """The filter as its form sends it. A field that is left empty means any."""

    test: str = ""
    setting: str = ""
    subject: str = ""  # it is searched for
    role: Role | Literal[""] = ""
    outcome: Outcome | Literal[""] = ""
    trial_result: Outcome | Literal[""] = ""
    standing: Standing | Literal[""] = ""
    mark: Mark | Literal[""] = ""
    rate: Metric | Literal[""] = ""
    errors: bool = False
    among: str = ""
    before: int | None = Field(None, ge=1, le=MAX_SEQ, exclude=True)

    def as_filter(self) -> Filter:
        given = {name: value for name, value in self.model_dump().items() if value}
        return Filter(find=given.pop("subject", "").strip(), **given)


def _rate(status: Status, wanted: Filter) -> Rate | None:
    """Returns the rate whose ATTEMPTs the filter asks for, if it names one."""
    rates = (rate for test in status.tests if test.id == wanted.test for rate in test.rates)
    alike = (rate for rate in rates if rate.metric is wanted.metric)
    return next((rate for rate in alike if rate.setting in (None, wanted.setting)), None)


@router.get("/attempts")
async def attempts(frame: Framed, form: Annotated[Form, Query()]) -> Response:
    wanted = form.as_filter()
    given = frame.stored, frame.caller.sees_crew, wanted, form.before, PAGE_SIZE
    page = await to_thread(listing.page, *given, newest_first=True)
    rate = _rate(frame.status, wanted)
    unlisted = await to_thread(listing.trials_without_attempts, frame.stored) if rate else []
    return await frame.render(
        "attempts.html",
        page=page,
        wanted=form.model_dump(),
        rate=rate,
        unlisted=[p for p in unlisted if (p.test, p.setting) == (wanted.test, wanted.setting)],
        roles=Role,
        outcomes=Outcome,
        pad_answers=PAD_ANSWERS,
        standings=Standing,
    )


@router.get("/attempts/{seq}")
async def attempt(frame: Framed, seq: Seq) -> Response:
    caller, stored = frame.caller, frame.stored
    record = await api.get_attempt(caller, stored, seq)
    samples, not_kept, withdrawal = {}, {}, None
    if caller.may(Right.EVALUATE):
        samples = await to_thread(attachments.kept_pictures, stored, seq)
        not_kept = await to_thread(attachments.not_kept, stored, seq)
    if caller.may(Right.TEST) and record.outcome is not Outcome.VOID:
        withdrawal = await to_thread(listing.withdrawal, stored, seq, caller.actor)
    return await frame.render(
        "attempt.html",
        attempt=record,
        trace=await api.get_trace(stored, seq),
        samples=samples,
        not_kept=not_kept,
        has_note=seq in await to_thread(log.noted, stored),
        withdrawal=withdrawal,
    )
