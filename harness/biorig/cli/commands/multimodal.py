"""The command for a TOE with several modalities."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from biorig.cli.options import Json, TheLab, argument, command, option
from biorig.errors import BadInput

app = typer.Typer()


@command(app)
def multimodal(
    lab: TheLab,
    ids: Annotated[
        list[str], argument("ID...", "Evaluation ids. The results of several are pooled.")
    ],
    scores: Annotated[
        Path | None, option("DIR", "Write each modality's scores, to fit on.")
    ] = None,
    test: Annotated[
        str | None, option("TEST", "Only the fusion over this technology TEST's corpus.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the fusion, MFTE, and each subsystem's rates beside the fused ones."""
    from biorig.cli.output import multimodal as show

    if scores and len(ids) > 1:
        raise BadInput("--scores takes one evaluation; give each its own folder")
    found = lab.multimodal(*ids, test=test)
    if scores:
        print("Scores:", *lab[ids[0]].export_modality_scores(scores, test), file=sys.stderr)
    show.summary(found, as_json)
