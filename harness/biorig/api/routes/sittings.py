"""Work at the bench: starting and pausing, prompts, and tooling's outcomes."""

from asyncio import to_thread
from typing import Annotated, cast

from fastapi import Query, Request, Response
from msgspec import json
from pydantic import Field
from starlette.requests import ClientDisconnect

from biorig.api.bodies import ONE_LINE, Body, ChosenCause, Flag, Key, Name, Names, Note, Reasoned
from biorig.api.route import Routes, Seq, Stored, TheServer, Who
from biorig.errors import BadInput
from biorig.lab.core.status import status
from biorig.method.profile.fields import MAX_NAME_LENGTH
from biorig.method.status import Status
from biorig.plugin.sample import MEDIA_TYPE
from biorig.runner.control import SittingOptions
from biorig.server import commands, prompts, sample_uploads
from biorig.server.auth import Caller, Right
from biorig.server.benches.awaited_sample import AwaitedSample
from biorig.server.benches.tooling import Observation, Word
from biorig.server.prompts import Answered, SittingView
from biorig.server.server import Server
from biorig.server.turns import Turn

MAX_WAIT_S = 60

WAITS = "It waits for the ATTEMPT that you have open at the bench, and is made after that."

SeenMark = Annotated[
    Name | None,
    Field(description="The sitting's `mark` when this was chosen. It is refused if outdated."),
]

routes = Routes("sittings", "/evaluations/{id}")


class Start(Body):
    present: Annotated[Names | None, Field(description="Who is here. Null for everybody.")] = None
    practice: Annotated[int, Field(ge=0, le=100, strict=True)] = 0
    attacker: Name | None = None
    conditions: Annotated[dict[Name, Name], Field(max_length=100)] = {}
    forget_lost: Flag = False
    bench: Annotated[Key | None, Field(description="Another than its own.")] = None
    as_before: Annotated[
        Flag,
        Field(description="The last `present`, `practice` and `attacker` are the defaults."),
    ] = False
    seen_mark: SeenMark = None


class Pause(Body):
    reason: Note | None = None
    cause: ChosenCause = None
    after_attempt: Annotated[Flag, Field(description="Lets the ATTEMPT in hand end first.")] = False
    seen_mark: SeenMark = None


class Answer(Body):
    """A question takes a choice's key, and a measurement its value. "Ready" takes nothing."""

    answer: Annotated[str, Field(max_length=MAX_NAME_LENGTH, pattern=ONE_LINE)] = ""


class Observed(Body):
    """What the TOE did. `fault` is the bench's failure, and `error` the TOE's."""

    result: Word
    score: Annotated[float, Field(strict=True)] | None = None
    attack_detected: Flag = False
    as_somebody_else: Flag = False
    reason: Annotated[str, Field(min_length=1, max_length=500)] | None = None
    transaction: Name | None = None
    sample: Annotated[
        str | None,
        Field(pattern=f"^{MEDIA_TYPE}$", description="The media type of a sample that follows."),
    ] = None


async def status_after(turn: Turn[None], server: Server, caller: Caller, stored: Stored) -> Status:
    """Returns the status once the work is done, or at once with 202 if it waits for the caller."""
    if turn.waits_for_caller:
        found = vars(await server.status(stored.id, caller)) | {"done": WAITS}
        return cast(Status, Response(json.encode(found), 202, media_type="application/json"))
    await commands.result_of(server, stored, turn)
    return await to_thread(status, stored)  # from the disk, which is sure to have it by now


@routes("POST /start", Right.TEST)
async def start(
    server: TheServer, caller: Who, stored: Stored, body: Start | None = None
) -> SittingView:
    """Begins a sitting, or queues for the bench. It resumes too, and says who is here now."""
    body = body or Start()
    options = SittingOptions(**body.model_dump(exclude={"bench", "as_before", "seen_mark"}))
    kept = {"present", "practice", "attacker"} - body.model_fields_set if body.as_before else ()
    await commands.start(server, stored, caller.actor, options, body.bench, body.seen_mark, kept)
    return prompts.view(server, stored.id, caller)


@routes("POST /resume", Right.TEST)
async def resume(
    server: TheServer, caller: Who, stored: Stored, body: Start | None = None
) -> SittingView:
    """The same as `start`."""
    return await start(server, caller, stored, body)


@routes("POST /pause", Right.TEST)
async def pause(
    server: TheServer, caller: Who, stored: Stored, body: Pause | None = None
) -> Status:
    """Gives up the bench, or the place in its queue."""
    body = body or Pause()
    why = caller.why(body.reason, body.cause)
    if body.after_attempt:
        turn = commands.pause_in_turn(server, stored, why, body.seen_mark)
        return await status_after(turn, server, caller, stored)
    await commands.pause(server, stored, why, body.seen_mark)
    return await server.status(stored.id, caller)


@routes("POST /abort", Right.EVALUATE)
async def abort(server: TheServer, caller: Who, stored: Stored, body: Reasoned) -> Status:
    """Ends it for good. A last sitting then removes its references from the TOE."""
    await commands.abort(server, stored, body.why(caller))
    return await server.status(stored.id, caller)


@routes("GET /sitting", Right.READ)
async def get_sitting(server: TheServer, caller: Who, stored: Stored) -> SittingView:
    """What its bench shows now, with the prompt in hand."""
    return prompts.view(server, stored.id, caller)


@routes("POST /prompts/{prompt}/answer", Right.TEST)
async def answer(
    server: TheServer, caller: Who, stored: Stored, prompt: str, body: Answer | None = None
) -> Answered:
    """A prompt takes one answer, from the sitting's tester. Any other gets 409."""
    return await prompts.answer(server, stored.id, caller, prompt, (body or Answer()).answer)


@routes("POST /next", Right.TEST)
async def next_task(
    server: TheServer,
    caller: Who,
    stored: Stored,
    wait_s: Annotated[float, Query(ge=0, le=MAX_WAIT_S)] = 20,
) -> SittingView:
    """For tooling. Its task is `screen.prompt`; if there is none, ask again until `idle`."""
    return await prompts.next_task(server, stored.id, caller, wait_s)


@routes("POST /prompts/{prompt}/outcome", Right.TEST)
async def post_outcome(
    server: TheServer, caller: Who, stored: Stored, prompt: str, body: Observed
) -> Answered:
    """For tooling. The ATTEMPT in the answer is on disk."""
    sample = AwaitedSample(body.sample) if body.sample else None
    seen = Observation(**body.model_dump(exclude={"sample"}), sample=sample)
    return await prompts.answer(server, stored.id, caller, prompt, seen)


@routes("PUT /attempts/{seq}/sample", Right.TEST, 204)
async def put_sample(
    request: Request, server: TheServer, caller: Who, stored: Stored, seq: Seq
) -> Response:
    """For tooling, after an answer with `wants_sample`. The body is the file, of up to 1 GiB."""
    size = int(request.headers.get("content-length", 0))
    try:
        await sample_uploads.take(server, stored, caller, seq, request.stream(), size)
    except ClientDisconnect:
        raise BadInput("the upload broke off; send it again") from None
    return Response(status_code=204)
