"""Work at the bench: starting and pausing, prompts, and tooling's outcomes."""

from typing import Annotated

from fastapi import Query

from biorig.api.bodies import Answer, Observed, Pause, Reasoned, Start
from biorig.api.route import Id, Routes, TheLab, Who
from biorig.method.status import Status
from biorig.server import commands, prompts
from biorig.server.auth import Right
from biorig.server.prompts import Answered, Observation, SittingView

MAX_WAIT_S = 60

routes = Routes("sittings", "/evaluations/{id}")


@routes("POST /start", Right.TEST)
async def start(lab: TheLab, caller: Who, id_: Id, body: Start | None = None) -> SittingView:
    """Begins a sitting, or queues for the bench. It resumes too, and says who is here now."""
    await commands.start(lab, id_, caller, commands.Wishes(**dict(body or Start())))
    return prompts.view(lab, id_, caller)


@routes("POST /resume", Right.TEST)
async def resume(lab: TheLab, caller: Who, id_: Id, body: Start | None = None) -> SittingView:
    """The same as `start`."""
    return await start(lab, caller, id_, body)


@routes("POST /pause", Right.TEST)
async def pause(lab: TheLab, caller: Who, id_: Id, body: Pause | None = None) -> Status:
    """Gives up the bench, or the place in its queue."""
    await commands.pause(lab, id_, caller.why(**dict(body or Pause())))
    return await lab.status(id_, caller)


@routes("POST /abort", Right.EVALUATE)
async def abort(lab: TheLab, caller: Who, id_: Id, body: Reasoned) -> Status:
    """Ends it for good. A last sitting then removes its references from the TOE."""
    await commands.abort(lab, id_, caller, caller.why(body.reason, body.cause))
    return await lab.status(id_, caller)


@routes("GET /sitting", Right.READ)
async def get_sitting(lab: TheLab, caller: Who, id_: Id) -> SittingView:
    """What its bench shows now, with the prompt in hand."""
    return prompts.view(lab, id_, caller)


@routes("POST /prompts/{prompt}/answer", Right.TEST)
async def answer(
    lab: TheLab, caller: Who, id_: Id, prompt: str, body: Answer | None = None
) -> Answered:
    """A prompt takes one answer, from the sitting's tester. Any other gets 409."""
    return await prompts.answer(lab, id_, caller, prompt, (body or Answer()).answer)


@routes("POST /next", Right.TEST)
async def next_task(
    lab: TheLab, caller: Who, id_: Id, wait_s: Annotated[float, Query(ge=0, le=MAX_WAIT_S)] = 20
) -> SittingView:
    """For tooling. Its task is `screen.prompt`; if there is none, ask again until `idle`."""
    return await prompts.next_task(lab, id_, caller, wait_s)


@routes("POST /prompts/{prompt}/outcome", Right.TEST)
async def post_outcome(lab: TheLab, caller: Who, id_: Id, prompt: str, body: Observed) -> Answered:
    """For tooling. The ATTEMPT in the answer is on disk."""
    return await prompts.answer(lab, id_, caller, prompt, Observation(**dict(body)))
