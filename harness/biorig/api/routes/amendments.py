"""Changing an evaluation that has begun. Each change names the token's holder."""

from asyncio import to_thread
from functools import partial

from fastapi import Response

from biorig.api import bodies
from biorig.api.route import Id, Routes, Seq, TheLab, Who
from biorig.api.routes.reports import download
from biorig.lab.change import amendments
from biorig.lab.privacy import erasure
from biorig.lab.privacy.erasure import Erasure
from biorig.lab.privacy.strike import Striking
from biorig.method.status import Status
from biorig.server import commands
from biorig.server.auth import Right
from biorig.server.benches.sitting import ServedSitting
from biorig.server.reports import zipped

routes = Routes("amendments", "/evaluations/{id}")


@routes("POST /attempts/{seq}/withdraw", Right.TEST)
async def withdraw(lab: TheLab, caller: Who, id_: Id, seq: Seq, body: bodies.Reasoned) -> Status:
    """Makes it VOID, so that it is made again. One that went against the TOE takes an evaluator."""
    action = partial(amendments.withdraw, id_, seq=seq, why=caller.why(body.reason, body.cause))
    return (await commands.amend(lab, id_, caller, action, ServedSitting.is_in_mid_step))[1]


@routes("POST /skip", Right.TEST)
async def skip(lab: TheLab, caller: Who, id_: Id, body: bodies.Skip) -> Status:
    """Leaves out what is still due for a TEST, a SETTING or some SUBJECTs."""
    where, why = body.model_dump(exclude={"reason", "cause"}), caller.why(body.reason, body.cause)
    action = partial(amendments.skip, id_, **where, why=why)
    return await commands.amend(lab, id_, caller, action, ServedSitting.is_in_mid_step)


@routes("POST /top-up", Right.EVALUATE)
async def top_up(lab: TheLab, caller: Who, id_: Id, body: bodies.TopUp) -> Status:
    """Adds the TRIALs that a short TEST lacks."""
    where, why = body.model_dump(exclude={"reason", "cause"}), caller.why(body.reason, body.cause)
    action = partial(amendments.top_up, id_, **where, why=why)
    return await commands.amend(lab, id_, caller, action, ServedSitting.is_clearing_up)


@routes("POST /rule", Right.EVALUATE)
async def rule(lab: TheLab, caller: Who, id_: Id, body: bodies.PointRuling) -> Status:
    """Accepts an open point, or upholds it."""
    why = caller.why(body.reason, body.cause)
    action = partial(amendments.rule, id_, point=body.point, upheld=body.upheld, why=why)
    return await commands.amend(lab, id_, caller, action)


@routes("POST /amend", Right.TEST)
async def amend(lab: TheLab, caller: Who, id_: Id, body: bodies.Additions) -> list[str]:
    """Takes consents and ARTEFACTs; from an evaluator, also recruits, TESTs, attacks and an order.

    Gives what was recorded, in words.
    """
    why = caller.why(body.reason, body.cause)
    return await commands.revise(lab, id_, caller, body.documents, why, body.add)


@routes("POST /withdraw-consent", Right.TEST)
async def withdraw_consent(
    lab: TheLab, caller: Who, id_: Id, body: bodies.ChangeOfPerson
) -> Status:
    """Takes a person out for good. Their results stay."""
    why = caller.why(body.reason, body.cause)
    action = partial(amendments.withdraw_consent, id_, person=body.person, why=why)
    return await commands.amend(lab, id_, caller, action, ServedSitting.is_in_mid_step)


@routes("POST /erase", Right.EVALUATE)
async def erase(lab: TheLab, caller: Who, id_: Id, body: bodies.ChangeOfPerson) -> Erasure:
    """A person's key, details, samples and notes, then their references. Verdicts stay."""
    return await commands.erase(lab, id_, caller, body.person, caller.why(body.reason, body.cause))


@routes("POST /strike", Right.EVALUATE)
async def strike(lab: TheLab, caller: Who, id_: Id, body: bodies.Strike) -> Striking:
    """Deletes the notes of those events for good. Their causes stay."""
    return await commands.strike(lab, id_, caller, body.seqs, caller.why(body.reason, body.cause))


@routes("GET /crew/{pseudonym}/export", Right.EVALUATE, media=("application/zip",))
async def export_person(lab: TheLab, id_: Id, pseudonym: str) -> Response:
    """All that the evaluation holds about that SUBJECT's person."""
    files = await to_thread(erasure.personal_files, id_, lab.store, subject=pseudonym)
    return download("person.zip", await to_thread(zipped, files))
