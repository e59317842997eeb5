"""The register of ARTEFACTs."""

from asyncio import to_thread
from typing import Annotated

from pydantic import Field

from biorig.api import bodies
from biorig.api.bodies import Body, ChosenCause, Name, Note, Prose
from biorig.api.route import Routes, Stored, TheServer, Who
from biorig.lab.change.artefacts import CorrectArtefact, RegisterArtefact
from biorig.lab.core.kept_artefact import KeptArtefact
from biorig.lab.read.artefacts import artefacts
from biorig.server import commands
from biorig.server.auth import Right

routes = Routes("amendments", "/evaluations/{id}")


class _Artefact(Body):
    id: Annotated[Name, Field(description="The lab's own, as on its label.")]
    cost: Annotated[
        Name | Annotated[float, Field(strict=True)] | None,
        Field(description='Such as 12.5 or "12,50 EUR".'),
    ] = None
    method: Annotated[Prose, Field(description="How it was made. The customer gets this.")] = ""


class NewArtefact(_Artefact):
    species: Name
    source: Annotated[Name | None, Field(description="The SUBJECT that it copies.")] = None
    made: Annotated[Name | None, Field(description="A date.")] = None


class Correction(_Artefact):
    """What is left out stays."""

    reason: Note | None = None
    cause: ChosenCause = None
    seen: bodies.Seq | None = None


@routes("GET /artefacts", Right.READ)
async def list_artefacts(caller: Who, stored: Stored) -> list[KeptArtefact]:
    """Each one's source, cost, pictures and use, and how it stands to a limit on its cost."""
    return await to_thread(artefacts, stored, caller.sees_crew)


@routes("POST /artefacts", Right.TEST, 201)
async def register_artefact(
    server: TheServer, caller: Who, stored: Stored, body: NewArtefact
) -> KeptArtefact:
    """From the first one on, each attack needs a registered ARTEFACT."""
    change = RegisterArtefact(**body.model_dump())
    return await commands.change(server, stored, change, caller.why())


@routes("POST /artefacts/correct", Right.TEST)
async def correct_artefact(
    server: TheServer, caller: Who, stored: Stored, body: Correction
) -> KeptArtefact:
    """Its cost or method. Changing the cost of a used one takes an evaluator and a reason."""
    change = CorrectArtefact(body.id, body.cost, body.method)
    why = caller.why(body.reason, body.cause, body.seen)
    return await commands.change(server, stored, change, why)
