"""An evaluation's ATTEMPTs, with their traces and pictures."""

from asyncio import to_thread
from typing import Annotated

from fastapi import Header, Query, Response

from biorig.api.downloads import sample_response
from biorig.api.route import MAX_SEQ, Routes, Seq, Stored, TheServer, Who
from biorig.errors import NotFound
from biorig.lab.core.counted_attempt import CountedAttempt
from biorig.lab.read import attachments, attempts
from biorig.lab.read.attempt_filter import Filter, Mark
from biorig.lab.read.attempts import AttemptPage
from biorig.method.verdict.trial_results import Standing
from biorig.method.vocabulary import Metric, Outcome, Role
from biorig.plugin.sample import OPAQUE, SUFFIXES
from biorig.plugin.trace import TraceLine
from biorig.server.auth import Right

MAX_PAGE = 1_000

routes = Routes("evaluations")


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
    find: Annotated[str | None, Query(description="Part of an id, person or pseudonym.")] = None,
    trial_result: Outcome | None = None,
    standing: Standing | None = None,
    mark: Mark | None = None,
    rate: Annotated[Metric | None, Query(description="Those in this rate's total.")] = None,
    errors: Annotated[bool, Query(description="Only those in its count.")] = False,
    among: Annotated[str | None, Query(description="Interleaved in this SETTING.")] = None,
) -> AttemptPage:
    of_trial = trial_result, standing, mark, rate, errors, among
    wanted = Filter(test, setting, subject, role, outcome, find, *of_trial)
    page = wanted, cursor, limit, newest_first
    found = await to_thread(attempts.page, stored, caller.sees_crew, *page)
    await to_thread(server.sending, stored.id, caller, found.attempts)
    return found


@routes("GET /evaluations/{id}/attempts/{seq}", Right.READ)
async def get_attempt(caller: Who, stored: Stored, seq: Seq) -> CountedAttempt:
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
async def get_picture(
    stored: Stored, seq: Seq, kind: str, part: Annotated[str | None, Header(alias="Range")] = None
) -> Response:
    """A picture or a video, whole or in one range of bytes."""
    kept = await to_thread(attachments.kept_pictures, stored, seq)
    if kind not in kept:
        why = (await to_thread(attachments.not_kept, stored, seq)).get(kind)
        raise NotFound(f"no such picture of ATTEMPT {seq} is kept" + f"; {why}" * bool(why))
    return await to_thread(sample_response, kept[kind], part, stored.id)
