"""The commands that look into an evaluation."""

from pathlib import Path
from typing import Annotated

import typer

from biorig.cli.options import ById, Json, argument, command, option

app = typer.Typer()

Seq = Annotated[int, argument("SEQ", "The ATTEMPT's sequence number, from `biorig attempts`.")]


@command(app)
def outstanding(
    evaluation: ById,
    people: Annotated[list[str] | None, argument("[PERSON]...", "Only for these people.")] = None,
    as_json: Json = False,
) -> None:
    """Show the TRIALs still due for each person, and whether the crew meets its quotas."""
    from biorig.cli.output import json, lists

    (json.print_json if as_json else lists.outstanding)(evaluation.outstanding(people or None))


@command(app)
def log(evaluation: ById, as_json: Json = False) -> None:
    """List the sittings and amendments, with who made them and why."""
    from biorig.cli.output import json, lists

    (json.print_json if as_json else lists.log)(evaluation.log())


@command(app)
def queue(evaluation: ById, as_json: Json = False) -> None:
    """List the cases that await an OPERATOR's ruling, in random order."""
    from biorig.cli.output import json, lists

    (json.print_json if as_json else lists.queue)(evaluation.queue())


@command(app)
def trace(evaluation: ById, seq: Seq, as_json: Json = False) -> None:
    """Show what passed between host and device in one ATTEMPT."""
    from biorig.cli.output import json, lists

    lines = evaluation.trace(seq)
    json.print_json([line._asdict() for line in lines]) if as_json else lists.trace(lines)


@command(app)
def pictures(
    evaluation: ById, seq: Seq, out: Annotated[Path, option("DIR", "Where they go.")]
) -> None:
    """Write an ATTEMPT's stored pictures or video to a folder."""
    print(*evaluation.export_pictures(seq, out), sep="\n")


@command(app)
def export_scores(
    evaluation: ById,
    test: Annotated[str, argument("TEST", "A technology TEST.")],
    out: Annotated[Path, option("FILE", "A new .csv, .tsv, .parquet or .xlsx file.")],
) -> None:
    """Write a technology TEST's scores to a file. `biorig scores` reads it."""
    print(f"Scores in {out}: {evaluation.export_scores(test, out):,}")
