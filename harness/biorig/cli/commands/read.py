"""The commands that look into an evaluation."""

from pathlib import Path
from typing import Annotated

import typer

from biorig.cli.options import Id, Json, Store
from biorig.lab import DEFAULT_STORE

app = typer.Typer()

Seq = Annotated[int, typer.Argument(metavar="SEQ", help="The ATTEMPT's, from `biorig attempts`.")]


@app.command()
def outstanding(
    id_: Id,
    people: Annotated[
        list[str] | None, typer.Argument(metavar="[PERSON]...", help="Only for these people.")
    ] = None,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """Show who and what is still due, and the crew's make-up."""
    from biorig.cli.output import json, lists
    from biorig.lab.read.outstanding import outstanding

    (json.as_json if as_json else lists.outstanding)(outstanding(id_, store, people=people or None))


@app.command()
def log(id_: Id, store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """Show each sitting and amendment, with who and why."""
    from biorig.cli.output import json, lists
    from biorig.lab.read.outstanding import log

    (json.as_json if as_json else lists.log)(log(id_, store))


@app.command()
def queue(id_: Id, store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """Show what waits for an OPERATOR, shuffled and blind."""
    from biorig.cli.output import json, lists
    from biorig.lab.change.reviews import queue

    (json.as_json if as_json else lists.queue)(queue(id_, store))


@app.command()
def trace(id_: Id, seq: Seq, store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """Show what passed between host and device in one ATTEMPT."""
    from biorig.cli.output import json, lists
    from biorig.lab.read.attachments import trace

    lines = trace(id_, store, seq=seq)
    json.as_json([line._asdict() for line in lines]) if as_json else lists.trace(lines)


@app.command()
def pictures(
    id_: Id,
    seq: Seq,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where they go.")],
    store: Store = DEFAULT_STORE,
) -> None:
    """Take an ATTEMPT's pictures out of the vault."""
    from biorig.lab.read.attachments import pictures

    print(*pictures(id_, store, seq=seq, out=out), sep="\n")


@app.command()
def export_scores(
    id_: Id,
    test: Annotated[str, typer.Argument(metavar="TEST", help="A technology TEST.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new Parquet file.")],
    store: Store = DEFAULT_STORE,
) -> None:
    """Write a technology TEST's scores to a file. `biorig scores` reads it."""
    from biorig.lab.read.scores import export_scores

    print(f"Scores in {out}: {export_scores(id_, store, test=test, out=out):,}")
