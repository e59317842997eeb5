"""Work at the bench: starting and pausing, prompts, and tooling's outcomes."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from biorig.api.bodies import ONE_LINE, Body, ChosenCause, Flag, Key, Name, Names, Note, Reasoned
from biorig.api.route import Routes, Stored, TheServer, Who
from biorig.method.profile.fields import MAX_NAME_LENGTH
from biorig.method.status import Status
from biorig.runner.control import SittingOptions
from biorig.server import commands, prompts
from biorig.server.auth import Right
from biorig.server.benches.tooling import Observation, Word
from biorig.server.prompts import Answered, SittingView

MAX_WAIT_S = 60

routes = Routes("sittings", "/evaluations/{id}")


class Start(Body):
    present: Annotated[Names | None, Field(description="Who is here. Null for everybody.")] = None
    practice: Annotated[int, Field(ge=0, le=100, strict=True)] = 0
    attacker: Name | None = None
    conditions: Annotated[dict[Name, Name], Field(max_length=100)] = {}
    forget_lost: Flag = False
    bench: Annotated[Key | None, Field(description="Another than its own.")] = None


class Pause(Body):
    reason: Note | None = None
    cause: ChosenCause = None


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


@routes("POST /start", Right.TEST)
async def start(
    server: TheServer, caller: Who, stored: Stored, body: Start | None = None
) -> SittingView:
    """Begins a sitting, or queues for the bench. It resumes too, and says who is here now."""
    body = body or Start()
    options = SittingOptions(**body.model_dump(exclude={"bench"}))
    await commands.start(server, stored, caller.actor, options, body.bench)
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
    await commands.pause(server, stored, caller.why(**dict(body or Pause())))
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
    return await prompts.answer(server, stored.id, caller, prompt, Observation(**dict(body)))
