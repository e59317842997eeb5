"""The commands on an evaluation's job, and on the TOE's other evaluations."""

from typing import Annotated

import typer

import biorig
from biorig.cli.commands.amendments import submit
from biorig.cli.options import ById, Json, WithOptionalReason, command, option
from biorig.errors import BadInput

app = typer.Typer()


@command(app)
def job(
    evaluation: ById,
    why: WithOptionalReason,
    customer: Annotated[str | None, option("NAME", "Whom the report is for.")] = None,
    address: Annotated[str | None, option("TEXT", "The customer's.")] = None,
    order: Annotated[str | None, option("TEXT", "Such as its number.")] = None,
    received: Annotated[str | None, option("TEXT", "When the TOE came, and in what state.")] = None,
    place: Annotated[str | None, option("TEXT", "Where the TESTs were run.")] = None,
    experience: Annotated[
        str | None, option("TEXT", "The ATTACKERs', and what they knew of the TOE.")
    ] = None,
    declared: Annotated[
        list[str] | None, option("METRIC=RATE", "A rate of the supplier's, such as frr=0.01.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the customer, order and declared rates. An evaluator can give or correct them.

    What is not given stays, and an empty value clears it.
    """
    from biorig.cli.output import jobs, json

    keys: dict[str, object] = {
        "customer": customer,
        "address": address,
        "order": order,
        "received": received,
        "place": place,
        "experience": experience,
    }
    if declared:
        if not all("=" in each for each in declared):
            raise BadInput("give METRIC=RATE, such as frr=0.01", field="declared")
        typed = (each.partition("=") for each in declared)
        rates = evaluation.job().declared | {m.strip().lower(): rate for m, _, rate in typed}
        keys["declared"] = {metric: rate for metric, rate in rates.items() if rate != ""}
    if given := {key: value for key, value in keys.items() if value is not None}:
        jobs.recorded(submit(evaluation, biorig.SetJob(given), why))
    (json.print_json if as_json else jobs.job)(evaluation.job())


@command(app)
def others(evaluation: ById, as_json: Json = False) -> None:
    """List the TOE's other evaluations, with their customers, and which the report lists."""
    from biorig.cli.output import jobs, json

    found = evaluation.others()
    if as_json:
        json.print_json(found)
    else:
        print("\n".join(jobs.others(found)) or "The store has no other evaluation of this TOE.")
