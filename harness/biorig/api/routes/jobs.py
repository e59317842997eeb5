"""An evaluation's job, and the TOE's other evaluations."""

from asyncio import to_thread
from typing import Annotated

from pydantic import Field

from biorig.api.bodies import Reasoned
from biorig.api.route import Routes, Stored, TheServer, Who
from biorig.files.job import JobTable
from biorig.lab.change.descriptions import SetJob
from biorig.lab.core.descriptions import job_of
from biorig.lab.read.others import Other, others
from biorig.method.job import Job
from biorig.server import commands
from biorig.server.auth import Right

routes = Routes("jobs", "/evaluations/{id}")


class WholeJob(Reasoned):
    job: Annotated[JobTable, Field(description="A key that is left out is cleared.")]


@routes("GET /job", Right.READ)
async def get_job(stored: Stored) -> Job:
    """The customer, order and declared rates, as its report has them."""
    return await to_thread(job_of, stored.new_journal())


@routes("PUT /job", Right.EVALUATE)
async def set_job(server: TheServer, caller: Who, stored: Stored, body: WholeJob) -> list[str]:
    """Gives or corrects the job, also once it has ended. Gives what was recorded, in words."""
    return await commands.change(server, stored, SetJob(body.job.model_dump()), body.why(caller))


@routes("GET /others", Right.EVALUATE)
async def list_others(stored: Stored) -> list[Other]:
    """Every other evaluation of the TOE, with its customer, and whether the report lists it."""
    return await to_thread(others, stored)
