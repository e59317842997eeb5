"""The `[job]` table of an evaluation file."""

from datetime import date
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from biorig.method.profile.fields import (
    Name,
    Prose,
    Schema,
    Share,
    any_spelling,
    clean_name,
    lower_keys,
)
from biorig.method.vocabulary import Metric

MAX_SECTIONS = 50


class SectionTable(Schema):
    title: Name
    text: Prose


ProseOrDate = Annotated[Prose, BeforeValidator(lambda v: str(v) if isinstance(v, date) else v)]
Declared = Annotated[dict[Annotated[Metric, any_spelling()], Share], BeforeValidator(lower_keys)]
Sections = Annotated[tuple[SectionTable, ...], Field(max_length=MAX_SECTIONS)]


class JobTable(Schema):
    """For whom the evaluation is done, under which order, and what the supplier declared."""

    customer: Annotated[Prose, AfterValidator(lambda name: name and clean_name(name))] = ""
    address: Prose = ""
    order: Prose = ""
    received: ProseOrDate = ""
    place: Prose = ""
    experience: Prose = ""
    declared: Declared = Field(default_factory=dict)
    section: Sections = ()
