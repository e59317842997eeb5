"""The commands for a report's pictures, and for how each species was made."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

import biorig
from biorig.cli.options import By, ById, Json, Role, argument, command, option

if TYPE_CHECKING:
    from biorig.lab.change.submit import Change

T = TypeVar("T")

app = typer.Typer()

_AREA = "LEFT,TOP,WIDTH,HEIGHT"
PICTURE = option(
    "SEQ[:...]",
    "An ATTEMPT's pictures, or one of the lab's. To take one alone, and to crop and mask it in "
    "per cent: 41:sample:crop=10,10,80,80:mask=20,30,60,15",
)
Seq = Annotated[int, argument("SEQ", "The picture's number, from `biorig illustrations`.")]
Caption = Annotated[str | None, option("TEXT", "What the report says under it.")]
Shows = Annotated[str | None, option("PERSON", "The crew member whom it shows, if any.")]
Crop = Annotated[str | None, option(_AREA, "Keep only this part, in per cent of the picture.")]
Masks = Annotated[list[str] | None, option(_AREA, "Paint this part black. It can be repeated.")]


def _submit(evaluation: "biorig.Evaluation", change: "Change[T]", by: str | None, role: str) -> T:
    import asyncio

    return asyncio.run(evaluation.submit(change, biorig.Why(by=by, role=role)))


def _framing(crop: str | None, masks: list[str] | None) -> dict[str, Any]:
    from biorig.method.framing import parse_area

    areas = [parse_area(mask, "masks") for mask in masks or ()]
    return {"crop": None if crop is None else parse_area(crop, "crop"), "masks": areas}


@command(app)
def illustrations(evaluation: ById, as_json: Json = False) -> None:
    """List the lab's pictures, and what is recorded of each species."""
    from biorig.cli.output import json, pictures

    (json.print_json if as_json else pictures.album)(evaluation.illustrations())


@command(app)
def add_picture(
    evaluation: ById,
    file: Annotated[Path, argument("PICTURE", "A photograph, such as a JPEG or a PNG file.")],
    of: Annotated[str | None, option("toe|bench", "What it is of, unless one of these:")] = None,
    species: Annotated[str | None, option("NAME", "The species that it is of.")] = None,
    artefact: Annotated[
        str | None, option("ID", "The ARTEFACT. It shows its source, unless --shows nobody.")
    ] = None,
    caption: Caption = None,
    shows: Shows = None,
    crop: Crop = None,
    mask: Masks = None,
    by: By = None,
    role: Role = "tester",
) -> None:
    """Add a picture of the TOE, the bench, a species or an ARTEFACT."""
    about = of, species, caption or "", shows
    change = biorig.AddPicture(file, *about, artefact=artefact, **_framing(crop, mask))
    seq = _submit(evaluation, change, by, role)
    is_private = any(each.seq == seq for each in evaluation.illustrations().of_the_crew)
    print(f"Added picture {seq}." + f" To print it, authorise with --picture {seq}." * is_private)


@command(app)
def replace_picture(
    evaluation: ById,
    seq: Seq,
    file: Annotated[
        Path | None, argument("[PICTURE]", "Without one, the kept one is used.")
    ] = None,
    caption: Caption = None,
    shows: Shows = None,
    crop: Crop = None,
    mask: Masks = None,
    by: By = None,
    role: Role = "tester",
) -> None:
    """Replace one of the lab's pictures or its caption, or crop and mask it."""
    change = biorig.ReplacePicture(seq, file, caption, shows, **_framing(crop, mask))
    print(f"Picture {_submit(evaluation, change, by, role)} takes the place of {seq}.")


@command(app)
def remove_picture(evaluation: ById, seq: Seq, by: By = None, role: Role = "tester") -> None:
    """Delete one of the lab's pictures."""
    _submit(evaluation, biorig.RemovePicture(seq), by, role)
    print(f"Removed picture {seq}.")


@command(app)
def describe_species(
    evaluation: ById,
    species: Annotated[str, argument("SPECIES", "Its name in the profile.")],
    made: Annotated[str | None, option("TEXT", "How its ARTEFACTs were made.")] = None,
    cost: Annotated[str | None, option("TEXT", "What that cost, such as '12 EUR'.")] = None,
    time: Annotated[str | None, option("TEXT", "How long it took, such as '3 hours'.")] = None,
    by: By = None,
    role: Role = "tester",
) -> None:
    """Record how a species was made, its cost and its time. What is left out stays."""
    _submit(evaluation, biorig.DescribeSpecies(species, made, cost, time), by, role)
    print("Recorded.")


@command(app)
def preview(
    evaluation: ById,
    picture: Annotated[list[str], PICTURE],
    out: Annotated[Path, option("DIR", "Where they go.")],
) -> None:
    """Write pictures to a folder, as `authorise` would print them."""
    print(*evaluation.preview([*map(biorig.Excerpt.parse, picture)], out), sep="\n")
