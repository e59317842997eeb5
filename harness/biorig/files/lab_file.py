"""Reads the lab's file for a report: who the lab and the customer are, and their own text."""

from datetime import date
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from biorig.files.formats.toml import read_toml, validate
from biorig.method.profile.fields import Name, Prose, Schema, Share, any_spelling, lower_keys
from biorig.method.vocabulary import Metric


class Section(Schema):
    title: Name
    text: Prose


class LabFile(Schema):
    name: Name
    address: Prose = ""
    accreditation: Prose = ""
    logo: Annotated[str | None, Field(exclude=True)] = None  # paths stay out of the report
    fonts: Annotated[str | None, Field(exclude=True)] = None
    title: Name = "Evaluation technical report"
    reference: Prose = ""  # the lab's own, such as an order number
    customer: Prose = ""
    place: Prose = ""  # where the TESTs were run
    received: date | Prose = ""  # when the TOE came, and in what state
    declared: Annotated[
        dict[Annotated[Metric, any_spelling()], Share], BeforeValidator(lower_keys)
    ] = Field(default_factory=dict)  # by the supplier
    section: Annotated[tuple[Section, ...], Field(max_length=50)] = ()


def read_lab_file(path: Path) -> LabFile:
    return validate(LabFile, read_toml(path), path)
