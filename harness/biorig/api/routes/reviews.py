"""The OPERATORs' queue. Nothing here tells a bona fide case from an attack."""

from asyncio import to_thread
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from biorig.api.bodies import (
    Body,
    Name,
    Upload,
)
from biorig.api.route import Routes, Stored, TheServer, Who
from biorig.lab.change import reviews
from biorig.lab.change.reviews import Case, ImportRulings, Review, RulingCounts
from biorig.method.vocabulary import Ruling
from biorig.server import commands, documents
from biorig.server.auth import Right

routes = Routes("reviews")


class CaseRuling(Body):
    case: Annotated[Name, Field(description="A ticket, or a transaction's id.")]
    ruling: Ruling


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


@routes("POST /evaluations/{id}/review", Right.REVIEW)
async def review(server: TheServer, caller: Who, stored: Stored, body: CaseRuling) -> RulingCounts:
    return await commands.amend(server, stored, Review(body.case, body.ruling), caller.why())


@routes("POST /evaluations/{id}/rulings", Right.REVIEW)
async def import_rulings(
    server: TheServer, caller: Who, stored: Stored, body: Upload
) -> RulingCounts:
    """A table of rulings: all of it, or none. Those of other OPERATORs take an evaluator."""
    table = documents.Upload.of("rulings", body.data)
    if not caller.may(Right.EVALUATE):
        await to_thread(documents.refuse_rulings_of_others, table, caller.name)
    return await commands.amend(server, stored, ImportRulings(table), caller.why())
