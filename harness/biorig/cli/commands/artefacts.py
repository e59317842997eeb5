"""The commands for the register of ARTEFACTs."""

from typing import TYPE_CHECKING, Annotated

import typer

import biorig
from biorig.cli.options import ById, Json, WithOptionalReason, argument, command, option

if TYPE_CHECKING:
    from biorig.lab.change.submit import Change
    from biorig.lab.core.kept_artefact import KeptArtefact

app = typer.Typer()

Label = Annotated[str, argument("ARTEFACT", "The lab's id for it, as on its label.")]
Cost = Annotated[str | None, option("AMOUNT", "What it cost, such as 12.50 or '12,50 EUR'.")]
Method = Annotated[str, option("TEXT", "How it was made. The customer gets this.")]


def _enter(
    evaluation: "biorig.Evaluation",
    change: "Change[KeptArtefact]",
    why: "biorig.Why",
    as_json: bool,
) -> None:
    import asyncio

    from biorig.cli.output import artefacts, json

    kept = asyncio.run(evaluation.submit(change, why))
    (json.print_json if as_json else artefacts.one)(kept)


@command(app)
def artefacts(evaluation: ById, as_json: Json = False) -> None:
    """List the ARTEFACTs, with each one's source, cost, pictures and successes."""
    from biorig.cli.output import artefacts, json

    (json.print_json if as_json else artefacts.register)(evaluation.artefacts())


@command(app)
def register_artefact(
    evaluation: ById,
    label: Label,
    species: Annotated[str, option("NAME", "Its species, as the profile names it.")],
    why: WithOptionalReason,
    source: Annotated[str | None, option("SUBJECT", "Whom it copies, if anyone.")] = None,
    cost: Cost = None,
    method: Method = "",
    made: Annotated[str | None, option("DATE", "When it was made.")] = None,
    as_json: Json = False,
) -> None:
    """Add an ARTEFACT to the register. From then on, each attack needs a registered one."""
    change = biorig.RegisterArtefact(label, species, source, cost, method, made)
    _enter(evaluation, change, why, as_json)


@command(app)
def correct_artefact(
    evaluation: ById,
    label: Label,
    why: WithOptionalReason,
    cost: Cost = None,
    method: Method = "",
    as_json: Json = False,
) -> None:
    """Enter or correct an ARTEFACT's cost or method. Changing a used one's cost is disclosed."""
    _enter(evaluation, biorig.CorrectArtefact(label, cost, method), why, as_json)
