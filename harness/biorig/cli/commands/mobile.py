"""The command on what the lab says of a mobile TOE."""

from typing import Annotated

import typer

import biorig
from biorig.cli.commands.amendments import submit
from biorig.cli.options import ById, Json, WithOptionalReason, command, option
from biorig.errors import BadInput

app = typer.Typer()


@command(app)
def mobile(
    evaluation: ById,
    why: WithOptionalReason,
    keys: Annotated[
        list[str] | None, option("KEY=TEXT", "A key of [mobile], such as posture=Seated.", "--set")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the lab's details of a mobile TOE. An evaluator can give or correct them.

    What is not given stays, and an empty value clears it.
    """
    from biorig.cli.output import jobs, json
    from biorig.lab.core.output import plain

    if keys:
        if bare := [each for each in keys if "=" not in each]:
            raise BadInput(f"{bare[0]!r} has no value; write KEY=TEXT", field="options")
        given = dict(each.split("=", 1) for each in keys)
        jobs.recorded(submit(evaluation, biorig.SetMobile(given), why))
    stated = evaluation.mobile()
    if as_json:
        json.print_json(stated)
    else:
        lines = [plain(f"{key}: {text}") for key, text in stated.items()]
        print(*lines or ["The lab has given no details of a mobile TOE."], sep="\n")
