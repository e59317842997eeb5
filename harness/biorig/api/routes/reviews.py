"""The OPERATORs' queue. Nothing here tells a bona fide case from an attack."""

from asyncio import to_thread
from dataclasses import dataclass
from functools import partial

from biorig.api.bodies import CaseRuling, Upload
from biorig.api.route import Id, Routes, TheLab, Who
from biorig.lab.change import reviews
from biorig.lab.change.reviews import Case, Taken
from biorig.server import commands, uploads
from biorig.server.auth import Right

routes = Routes("reviews")


@dataclass(frozen=True)
class Queue:
    evaluation: str
    waiting: int


@routes("GET /queues", Right.REVIEW)
async def list_queues(lab: TheLab) -> list[Queue]:
    """The evaluations in which cases wait."""
    return [Queue(e.id, e.pending) for e in await to_thread(lab.evaluations) if e.pending]


@routes("GET /evaluations/{id}/queue", Right.REVIEW)
async def get_queue(lab: TheLab, id_: Id) -> list[Case]:
    """In a shuffled order."""
    return await to_thread(reviews.queue, id_, lab.store)


@routes("POST /evaluations/{id}/review", Right.REVIEW)
async def review(lab: TheLab, caller: Who, id_: Id, body: CaseRuling) -> Taken:
    by = caller.actor
    action = partial(
        reviews.review, id_, **dict(body), by=by.name, role=by.role, checked=by.checked
    )
    return await commands.amend(lab, id_, caller, action)


@routes("POST /evaluations/{id}/rulings", Right.REVIEW)
async def import_rulings(lab: TheLab, caller: Who, id_: Id, body: Upload) -> Taken:
    """A table of rulings: all of it, or none. Those of other OPERATORs take an evaluator."""
    by, table = caller.actor, uploads.Upload.of("rulings", body.data)
    if not caller.may(Right.EVALUATE):
        await to_thread(uploads.refuse_rulings_of_others, table, by.name)
    action = partial(
        reviews.import_rulings, id_, file=table, by=by.name, role=by.role, checked=by.checked
    )
    return await commands.amend(lab, id_, caller, action)
