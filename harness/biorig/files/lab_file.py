"""Reads the lab's file for a report: who the lab is, and its standing text."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from biorig.files.formats.toml import read_toml, validate
from biorig.files.job import Declared, Received, Sections
from biorig.method.job import Job
from biorig.method.profile.fields import Name, Prose, Schema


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
    received: Received = ""
    declared: Declared = Field(default_factory=dict)

    @property
    def job(self) -> Job:
        """What it says of one job."""
        return Job(self.customer, "", self.reference, self.received, self.place, "", self.declared)


def read_lab_file(path: Path) -> LabFile:
    return validate(LabFile, read_toml(path), path)
