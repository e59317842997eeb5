"""Work on a species outside the plan: at the bench, and away from it."""

from asyncio import to_thread
from typing import Annotated

from pydantic import Field

from biorig.api.bodies import Body, Flag, Key, Name, Note, Reasoned
from biorig.api.route import Routes, Seq, Stored, TheServer, Who
from biorig.api.routes.sittings import SeenMark, status_after
from biorig.lab.change.work import LogWork, TakeBackWork
from biorig.lab.read.exploration import exploration
from biorig.method.status import Status
from biorig.method.verdict.stints import Stint
from biorig.runner import control
from biorig.server import commands, prompts
from biorig.server.auth import Right
from biorig.server.prompts import SittingView

routes = Routes("exploration", "/evaluations/{id}")

Species = Annotated[Name, Field(description="Or the id of its SETTING.")]
Test = Annotated[Name | None, Field(description="Only if several attack TESTs have the species.")]
Whole = Annotated[int, Field(strict=True)]


class Explore(Body):
    species: Species
    subject: Name
    note: Annotated[Note, Field(description="What is tried.")]
    presentations: Annotated[Whole | None, Field(description="Null: until it is paused.")] = None
    test: Test = None
    artefact: Name | None = None
    attacker: Name | None = None
    forget_lost: Flag = False
    bench: Annotated[Key | None, Field(description="Another than its own.")] = None
    seen_mark: SeenMark = None


class Work(Reasoned):
    """The reason says what was done."""

    species: Species
    minutes: Annotated[float, Field(strict=True)]
    presentations: Whole = 0
    successes: Whole = 0
    subject: Name | None = None
    test: Test = None


@routes("POST /explore", Right.TEST)
async def explore(server: TheServer, caller: Who, stored: Stored, body: Explore) -> SittingView:
    """Begins a sitting that tries a species outside the plan. A success counts."""
    of_the_sitting = {"attacker", "forget_lost", "bench", "seen_mark"}
    aim = control.Explore(**body.model_dump(exclude=of_the_sitting))
    options = control.SittingOptions(None, 0, body.attacker, {}, body.forget_lost, aim)
    kept = {"present", "attacker"} - body.model_fields_set
    await commands.start(server, stored, caller.actor, options, body.bench, body.seen_mark, kept)
    return prompts.view(server, stored.id, caller)


@routes("GET /exploration", Right.READ)
async def get_exploration(caller: Who, stored: Stored) -> list[Stint]:
    """Each exploration at the bench, and each piece of logged work. The status has the clocks."""
    return await to_thread(exploration, stored, caller.sees_crew)


@routes("POST /work", Right.TEST)
async def log_work(server: TheServer, caller: Who, stored: Stored, body: Work) -> Status:
    """Adds work away from the bench to a species' clock. Its successes count."""
    work = LogWork(**body.model_dump(exclude=set(Reasoned.model_fields)))
    turn = await commands.queue_change(server, stored, work, body.why(caller))
    return await status_after(turn, server, caller, stored)


@routes("POST /work/{seq}/take-back", Right.EVALUATE)
async def take_back_work(
    server: TheServer, caller: Who, stored: Stored, seq: Seq, body: Reasoned
) -> Status:
    """The work no longer counts. If it had a success, a point opens."""
    turn = await commands.queue_change(server, stored, TakeBackWork(seq), body.why(caller))
    return await status_after(turn, server, caller, stored)
