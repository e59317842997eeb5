"""The OPERATORs' queue. Nothing here tells a bona fide case from an attack."""

from asyncio import to_thread
from dataclasses import dataclass
from typing import Annotated

from fastapi import Path, Response
from pydantic import Field

from biorig.api.bodies import Body, Name, Upload
from biorig.api.route import Routes, Stored, TheServer, Who
from biorig.lab.change import reviews
from biorig.lab.change.reviews import Case, ImportRulings, Review, RulingCounts
from biorig.lab.read import case_samples
from biorig.lab.read.bare_media import WAV, WEBM
from biorig.lab.read.case_samples import CaseSamples, Side
from biorig.method.vocabulary import Ruling
from biorig.plugin.sample import PNG
from biorig.server import assignments, commands, documents, uploads
from biorig.server.assignments import Assignment
from biorig.server.auth import Right

routes = Routes("reviews")


class CaseRuling(Body):
    case: Annotated[Name, Field(description="A ticket, or a transaction's id.")]
    ruling: Ruling


class Wanted(Body):
    case: Annotated[Name | None, Field(description="A ticket, or a transaction's id.")] = None
    after: Annotated[Name | None, Field(description="A ticket to leave for later.")] = None


@dataclass(frozen=True)
class Queue:
    evaluation: str
    waiting: int


@routes("GET /queues", Right.REVIEW)
async def list_queues(server: TheServer) -> list[Queue]:
    """The evaluations in which cases wait."""
    return [Queue(e.id, e.pending) for e in await to_thread(server.listed) if e.pending]


@routes("GET /evaluations/{id}/queue", Right.REVIEW)
async def get_queue(stored: Stored) -> list[Case]:
    """In a shuffled order."""
    return await to_thread(reviews.queue, stored)


@routes("POST /evaluations/{id}/lease", Right.REVIEW)
async def take_case(server: TheServer, caller: Who, stored: Stored, body: Wanted) -> Assignment:
    """A case that nobody else is given for a time: the one named, your own, or the next."""
    wanted = body.case or "", body.after or ""
    return await to_thread(assignments.take, server.leases, stored, caller, *wanted)


@routes("DELETE /evaluations/{id}/lease", Right.REVIEW, 204)
async def leave_case(server: TheServer, caller: Who, stored: Stored) -> Response:
    """Frees your case for others."""
    assignments.leave(server.leases, stored, caller)
    return Response(status_code=204)


@routes("GET /evaluations/{id}/queue/{ticket}", Right.REVIEW)
async def list_case_samples(stored: Stored, ticket: str) -> CaseSamples:
    """What there is to see of a case that waits."""
    return await to_thread(case_samples.listed, stored, ticket)


@routes(
    "GET /evaluations/{id}/queue/{ticket}/{side}/{number}", Right.REVIEW, media=(PNG, WEBM, WAV)
)
async def get_case_sample(
    stored: Stored, ticket: str, side: Side, number: Annotated[int, Path(ge=1)]
) -> Response:
    """One of those, made anew without its file's metadata."""
    sample = await to_thread(case_samples.shown, stored, ticket, side, number)
    return Response(sample.data, media_type=sample.media_type)


@routes("POST /evaluations/{id}/review", Right.REVIEW)
async def review(server: TheServer, caller: Who, stored: Stored, body: CaseRuling) -> RulingCounts:
    """A second ruling on a case is refused. Only your own again is answered, as `known`."""
    return await commands.amend(server, stored, Review(body.case, body.ruling), caller.why())


@routes("POST /evaluations/{id}/rulings", Right.REVIEW)
async def import_rulings(
    server: TheServer, caller: Who, stored: Stored, body: Upload
) -> RulingCounts:
    """A table of rulings: all of it, or none. Those of other OPERATORs take an evaluator."""
    table = uploads.Upload.of("rulings", body.data)
    if not caller.may(Right.EVALUATE):
        await to_thread(documents.refuse_rulings_of_others, table, caller.name)
    return await commands.amend(server, stored, ImportRulings(table), caller.why())
