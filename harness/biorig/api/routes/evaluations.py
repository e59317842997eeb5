"""Creating and reading evaluations."""

from asyncio import to_thread
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from biorig.api.bodies import Count, Key, Name, Prose, Upload, WithDocuments
from biorig.api.route import Routes, Stored, TheServer, Who
from biorig.files.evaluation import DESCRIBED
from biorig.files.job import JobTable
from biorig.files.mobile import MobileTable
from biorig.lab.read import crew
from biorig.lab.read.crew import CrewMember, Overview
from biorig.lab.read.grid import Grid, grids
from biorig.lab.read.log import log
from biorig.lab.setup.check import Plan
from biorig.method.log import Entry
from biorig.method.status import Status
from biorig.method.vocabulary import Level
from biorig.server import documents
from biorig.server.auth import Right
from biorig.server.documents import Documents
from biorig.server.server import Listed

routes = Routes("evaluations")


class Definition(WithDocuments):
    id: Name
    profile: Annotated[Key | Upload, Field(description="A profile's key, or its TOML file.")]
    profile_version: Annotated[
        Key | None, Field(description="That of the key's profile, as seen. Another is refused.")
    ] = None
    level: Level
    toe: Annotated[dict[Name, Prose], Field(max_length=100, description="It needs a `name`.")]
    job: JobTable = Field(default_factory=JobTable)
    mobile: MobileTable | None = None
    baseline: Name | None = None
    repeat_after_days: Count | None = None

    @property
    def documents(self) -> Documents:
        keys = self.model_dump(
            include={"id", "level", "toe", *DESCRIBED, "baseline", "repeat_after_days"}
        )
        given = self.documents_with(self.profile, keys)
        return replace(given, profile_version=self.profile_version)


class NewEvaluation(Definition):
    bench: Key


@routes("GET /evaluations", Right.READ)
async def list_evaluations(server: TheServer) -> list[Listed]:
    """All in the store, the newest first."""
    return await to_thread(server.listed)


@routes("POST /plans", Right.TEST)
async def check_evaluation(server: TheServer, body: NewEvaluation) -> Plan:
    """Checks the documents of a new evaluation, and stores nothing."""
    return await to_thread(documents.plan, server.store, server.config, body.bench, body.documents)


@routes("POST /evaluations", Right.TEST, 201)
async def create_evaluation(server: TheServer, caller: Who, body: NewEvaluation) -> Plan:
    """It is then `ready`. The crew table goes into the vault, and is kept nowhere else."""
    given = body.bench, body.documents, caller.actor
    return await to_thread(documents.create, server.store, server.config, *given)


@routes("GET /evaluations/{id}", Right.READ)
async def get_status(server: TheServer, caller: Who, stored: Stored) -> Status:
    """As `biorig status --json` gives it."""
    return await server.status(stored.id, caller)


@routes("GET /evaluations/{id}/grid", Right.READ)
async def get_grids(caller: Who, stored: Stored, test: str | None = None) -> list[Grid]:
    """SETTING by SUBJECT, for each scenario TEST."""
    return await to_thread(grids, stored, caller.sees_crew, test)


@routes("GET /evaluations/{id}/crew", Right.TEST)
async def get_crew(caller: Who, stored: Stored) -> list[CrewMember]:
    return await to_thread(crew.crew, stored, caller.may(Right.EVALUATE))


@routes("GET /evaluations/{id}/outstanding", Right.TEST)
async def get_outstanding(stored: Stored) -> Overview:
    """Who and what is still due."""
    return await to_thread(crew.outstanding, stored)


@routes("GET /evaluations/{id}/log", Right.READ)
async def get_log(caller: Who, stored: Stored) -> list[Entry]:
    """Every sitting, pause, measurement and amendment, with who and why."""
    return await to_thread(log, stored, caller.sees_crew)
