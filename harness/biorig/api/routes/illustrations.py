"""The lab's pictures and species, and any picture as a report would print it."""

from asyncio import to_thread
from base64 import b64encode
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import Field

from biorig.api import bodies
from biorig.api.bodies import Body, Name, Prose, Upload
from biorig.api.route import Routes, Seq, Stored, TheServer, Who
from biorig.lab.change import illustrations
from biorig.lab.core.illustrations import image_in
from biorig.lab.read.illustrations import Album, album
from biorig.lab.reports.excerpt import Excerpt
from biorig.lab.reports.preview import preview, shows_nobody
from biorig.method.framing import MAX_MASKS, WHOLE, Area, parse_area
from biorig.server import commands
from biorig.server.auth import Right
from biorig.server.uploads import uploaded

routes = Routes("reports", "/evaluations/{id}")

Kind = Literal["sample", "witness"]
_AREA = "Left, top, width and height, in per cent of the whole picture."
_SHOWS_ITS_SOURCE = 'Its picture shows its source, unless `shows` is another or "nobody".'


class Framed(Body):
    crop: Annotated[Area | None, Field(description=_AREA)] = None
    masks: Annotated[list[Area], Field(max_length=MAX_MASKS, description=_AREA)] = []


class ChosenPicture(Framed):
    seq: bodies.Seq
    kind: Kind | None = None

    @property
    def excerpt(self) -> Excerpt:
        return Excerpt(self.seq, self.kind, self.crop, self.masks)


class _Picture(Framed):
    shows: Annotated[Name | None, Field(description="The crew member whom it shows.")] = None

    def arguments(self) -> dict[str, Any]:
        return self.model_dump(exclude={"file"})


class NewPicture(_Picture):
    file: Upload
    of: Annotated[Literal["toe", "bench"] | None, Field(description="Or one of the next two.")] = (
        None
    )
    species: Name | None = None
    artefact: Annotated[Name | None, Field(description=_SHOWS_ITS_SOURCE)] = None
    caption: Prose = ""


class Replacement(_Picture):
    """What is left out stays. So with no `file`, the kept picture is cropped and masked."""

    file: Upload | None = None
    caption: Prose | None = None


class Original(Body):
    file: Upload


class Description(Body):
    """What is left out stays, and an empty text clears it."""

    species: Name
    made: Prose | None = None
    cost: Prose | None = None
    time: Prose | None = None
    seen: bodies.Seq | None = None


@dataclass(frozen=True)
class AddedPicture:
    seq: int


@dataclass(frozen=True)
class UprightPicture:
    base64: str
    media_type: str


@routes("GET /illustrations", Right.READ)
async def list_illustrations(caller: Who, stored: Stored) -> Album:
    """The lab's pictures, and what is recorded of each species."""
    return await to_thread(album, stored, caller.sees_crew)


@routes("POST /pictures", Right.TEST, 201)
async def add_picture(
    server: TheServer, caller: Who, stored: Stored, body: NewPicture
) -> AddedPicture:
    """Of the TOE, the bench, a species or an ARTEFACT. Only what crop and masks leave is kept."""
    with uploaded("file", body.file.data) as file:
        change = illustrations.AddPicture(file, **body.arguments())
        return AddedPicture(await commands.change(server, stored, change, caller.why()))


@routes("POST /pictures/upright", Right.TEST)
async def upright_picture(_: Stored, body: Original) -> UprightPicture:
    """A file as its crop and masks would be measured. Nothing is stored."""
    with uploaded("file", body.file.data) as file:
        image = await to_thread(image_in, file, WHOLE)
    return UprightPicture(b64encode(image.data).decode(), image.media_type)


@routes("POST /pictures/{seq}/replace", Right.TEST, 201)
async def replace_picture(
    server: TheServer, caller: Who, stored: Stored, seq: Seq, body: Replacement
) -> AddedPicture:
    """The new one takes its place in the report, under a new seq."""
    with uploaded("file", body.file.data) if body.file else nullcontext() as file:
        change = illustrations.ReplacePicture(seq, file, **body.arguments())
        return AddedPicture(await commands.change(server, stored, change, caller.why()))


@routes("POST /pictures/{seq}/remove", Right.TEST)
async def remove_picture(server: TheServer, caller: Who, stored: Stored, seq: Seq) -> Album:
    """A report that was issued keeps it."""
    await commands.change(server, stored, illustrations.RemovePicture(seq), caller.why())
    return await to_thread(album, stored)


@routes("POST /species", Right.TEST)
async def describe_species(
    server: TheServer, caller: Who, stored: Stored, body: Description
) -> Album:
    """How it was made, its cost and its time."""
    change = illustrations.DescribeSpecies(**body.model_dump(exclude={"seen"}))
    await commands.change(server, stored, change, caller.why(seen=body.seen))
    return await to_thread(album, stored)


@routes("GET /pictures/{seq}", Right.READ, media=("image/jpeg", "image/png"))
async def preview_picture(
    caller: Who,
    stored: Stored,
    seq: Seq,
    kind: Kind | None = None,
    crop: Annotated[str | None, Query(description=f"{_AREA} Such as 10,20,50,30.")] = None,
    mask: Annotated[list[str] | None, Query(description="As `crop`. It can be repeated.")] = None,
) -> Response:
    """One of the lab's, or an ATTEMPT's, as it is printed. One of the crew takes an evaluator."""
    if not await to_thread(shows_nobody, stored, seq):
        caller.require(Right.EVALUATE)
    masks = [parse_area(each, "mask") for each in mask or ()]
    excerpt = Excerpt(seq, kind, None if crop is None else parse_area(crop, "crop"), masks)
    image = await to_thread(preview, stored, excerpt)
    return Response(image.data, media_type=image.media_type)
