"""Reads the lab's file for a report: who the lab is, and its standing text."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from biorig.files.formats.toml import read_toml, validate
from biorig.files.job import Declared, ProseOrDate, Sections
from biorig.method.job import Job, Section
from biorig.method.profile.fields import Name, Prose, Schema

_OF_A_JOB = ("customer", "reference", "received", "declared")


class LabFile(Schema):
    name: Name
    address: Prose = ""
    accreditation: Prose = ""
    logo: Annotated[str | None, Field(exclude=True)] = None  # paths stay out of the report
    fonts: Annotated[str | None, Field(exclude=True)] = None
    title: Name | None = None  # in place of the standard's
    place: Prose = ""  # where the TESTs were run, unless the job says
    section: Sections = ()
    # These serve an evaluation that has no job of its own.
    reference: Prose = ""
    customer: Prose = ""
    received: ProseOrDate = ""
    declared: Declared = Field(default_factory=dict)

    @property
    def sections(self) -> list[Section]:
        """Those that stand in every report."""
        return [Section(each.title, each.text) for each in self.section]

    @property
    def job(self) -> Job:
        """What it says of one job."""
        return Job(self.customer, "", self.reference, self.received, declared=self.declared)

    @property
    def keys_of_a_job(self) -> list[str]:
        """Those that it gives, of the keys that belong to an evaluation."""
        return [key for key in _OF_A_JOB if getattr(self, key)]

    def with_job(self, job: Job) -> Self:
        """Returns it with that job's values in place of its own."""
        values = job.customer, job.order, job.received, job.declared
        return self.model_copy(update=dict(zip(_OF_A_JOB, values, strict=True)))


def read_lab_file(path: Path) -> LabFile:
    return validate(LabFile, read_toml(path), path)
