"""Changing an evaluation that has begun. Each change names the token's holder."""

from asyncio import to_thread
from typing import Annotated

from fastapi import Response
from pydantic import Field

from biorig.api import bodies
from biorig.api.bodies import (
    Body,
    ChosenCause,
    Count,
    Flag,
    Key,
    Name,
    Names,
    Note,
    Reasoned,
    Upload,
    WithDocuments,
)
from biorig.api.downloads import download_stream
from biorig.api.route import Routes, Seq, Stored, TheServer, Who
from biorig.api.routes.sittings import status_after
from biorig.lab.change import amendments
from biorig.lab.change.submit import Amendment
from biorig.lab.core.status import status
from biorig.lab.privacy import strike as striking
from biorig.lab.privacy.erasure import Erasure
from biorig.lab.privacy.personal_data import personal_files, zipping
from biorig.method.status import Status
from biorig.server import commands
from biorig.server.auth import Caller, Right
from biorig.server.documents import Documents
from biorig.server.server import Server

routes = Routes("amendments", "/evaluations/{id}")


class Additions(WithDocuments, Reasoned):
    """Each document is given whole, with what was added. One that is left out stays as it is."""

    profile: Key | Upload | None = None
    add: Annotated[Names, Field(description="After an erasure: the SUBJECTs who are new.")] = []

    @property
    def documents(self) -> Documents:
        return self.documents_with(self.profile, {})


class Skip(Reasoned):
    test: Name | None = None
    setting: Name | None = None
    subjects: Names = []


class TopUp(Reasoned):
    test: Name
    setting: Name | None = None
    subject: Name | None = None
    trials: Count | None = None


class PointRuling(Reasoned):
    point: Annotated[str, Field(min_length=1, max_length=1_000)]
    upheld: Flag


class ChangeOfPerson(Reasoned):
    person: Name


class Strike(Body):
    seqs: Annotated[
        list[bodies.Seq], Field(min_length=1, max_length=10_000, description="Of events.")
    ]
    reason: Note | None = None
    cause: ChosenCause = None


async def _amend(
    server: Server, caller: Caller, stored: Stored, amendment: Amendment[None], body: Reasoned
) -> Status:
    turn = await commands.queue_change(server, stored, amendment, body.why(caller))
    return await status_after(turn, server, caller, stored)


@routes("POST /attempts/{seq}/withdraw", Right.TEST)
async def withdraw(
    server: TheServer, caller: Who, stored: Stored, seq: Seq, body: Reasoned
) -> Status:
    """Makes it VOID, so that it is made again. A result against the TOE needs an evaluator."""
    return await _amend(server, caller, stored, amendments.Withdraw(seq), body)


@routes("POST /skip", Right.TEST)
async def skip(server: TheServer, caller: Who, stored: Stored, body: Skip) -> Status:
    """Leaves out what is still due for a TEST, a SETTING or some SUBJECTs."""
    skip = amendments.Skip(body.test, body.setting, body.subjects)
    return await _amend(server, caller, stored, skip, body)


@routes("POST /top-up", Right.EVALUATE)
async def top_up(server: TheServer, caller: Who, stored: Stored, body: TopUp) -> Status:
    """Adds the TRIALs that a short TEST lacks."""
    top_up = amendments.TopUp(body.test, body.setting, body.subject, body.trials)
    return await _amend(server, caller, stored, top_up, body)


@routes("POST /rule", Right.EVALUATE)
async def rule(server: TheServer, caller: Who, stored: Stored, body: PointRuling) -> Status:
    """Accepts an open point, or upholds it."""
    await commands.amend(server, stored, amendments.Rule(body.point, body.upheld), body.why(caller))
    return await to_thread(status, stored)


@routes("POST /amend", Right.TEST)
async def amend(server: TheServer, caller: Who, stored: Stored, body: Additions) -> list[str]:
    """Takes consents and ARTEFACTs; from an evaluator, also recruits, TESTs, attacks and an order.

    Gives what was recorded, in words.
    """
    why = body.why(caller)
    return await commands.revise(server, stored, body.documents, why, body.add)


@routes("POST /withdraw-consent", Right.TEST)
async def withdraw_consent(
    server: TheServer, caller: Who, stored: Stored, body: ChangeOfPerson
) -> Status:
    """Takes a person out for good. Their results stay."""
    withdrawal = amendments.WithdrawConsent(body.person)
    return await _amend(server, caller, stored, withdrawal, body)


@routes("POST /erase", Right.EVALUATE)
async def erase(server: TheServer, caller: Who, stored: Stored, body: ChangeOfPerson) -> Erasure:
    """A person's key, details, samples and notes, then their references. Verdicts stay."""
    return await commands.erase(server, stored, body.person, body.why(caller))


@routes("POST /strike", Right.EVALUATE)
async def strike(server: TheServer, caller: Who, stored: Stored, body: Strike) -> striking.Striking:
    """Deletes the notes of those events for good. Their causes stay."""
    return await commands.change(
        server, stored, striking.Strike(body.seqs), caller.why(body.reason, body.cause)
    )


@routes("GET /crew/{pseudonym}/export", Right.EVALUATE, media=("application/zip",))
async def export_person(stored: Stored, pseudonym: str) -> Response:
    """All that the evaluation holds about that SUBJECT's person."""
    files = await to_thread(personal_files, stored, pseudonym)
    return download_stream("person.zip", zipping(files), stored.id, pseudonym)
