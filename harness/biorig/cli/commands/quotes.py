"""The command that quotes a job."""

from typing import Annotated

import typer

from biorig.cli.options import Json, TheLab, argument, command, option
from biorig.errors import BadInput

app = typer.Typer()


@command(app)
def plan(
    lab: TheLab,
    file: Annotated[
        str, argument("FILE", "An evaluation's file or id, a profile's file, or a bundled profile.")
    ],
    true: Annotated[
        list[str] | None,
        option(
            "METRIC=RATE",
            "A true rate of the product, such as frr=2% or iapar:gelatin=0.1. frr, far and iapar "
            "are of TRIALs; fnmr, fmr, fta, bpcer, apcer and apnrr of ATTEMPTs; fte of SUBJECTs. "
            "One that is not given is 0, or the least that the others allow.",
        ),
    ] = None,
    time: Annotated[
        list[str] | None,
        option(
            "STEP=SECONDS",
            "How long a step takes: attempt, attack, enrolment, block, visit or ruling. "
            "The output shows the defaults.",
        ),
    ] = None,
    times_from: Annotated[
        str | None, option("ID", "Take the times from an earlier evaluation in the store.")
    ] = None,
    correlation: Annotated[
        float, option("X", "Between two mated or attack TRIALs of one person, such as 0.1.")
    ] = 0,
    spread: Annotated[
        float, option("X", "How much people differ in their false matches, such as 0.5.")
    ] = 0,
    level: Annotated[
        str | None, option("LEVEL", "basic, substantial or high, in place of FILE's.", "--level")
    ] = None,
    as_json: Json = False,
) -> None:
    """Quote a job: its ATTEMPTs, people, visits and hours, and the chance of a PASS."""
    from biorig.cli.output import json, quotes

    found = lab.plan(
        file,
        _by_name(true, "true"),
        times=_by_name(time, "times"),
        times_from=times_from,
        correlation=correlation,
        spread=spread,
        level=level,
    )
    (json.print_json if as_json else quotes.quote)(found)


def _by_name(given: list[str] | None, field: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for each in given or ():
        name, _, value = each.rpartition("=")
        if not name:
            raise BadInput(f"{each!r} needs a name, then = and a value", field=field)
        if found.setdefault(name, value) != value:
            raise BadInput(f"{name} is given twice; keep one", field=field)
    return found
