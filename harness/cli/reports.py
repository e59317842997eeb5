"""The commands that hand results over, and check them."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli import exits
from harness.cli.options import Id, Json, Store
from harness.lab import DEFAULT_STORE

app = typer.Typer()


@app.command()
def report(
    id_: Id,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")],
    store: Store = DEFAULT_STORE,
) -> None:
    """Write report.html."""
    from harness.lab.reporting import report

    print(report(id_, store, out=out))


@app.command()
def verify(id_: Id, store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """Check the journal's chain, and derive the verdicts again."""
    from harness.cli import show
    from harness.lab.audit import verify

    audit = verify(id_, store)
    show.audit(audit, as_json)
    raise typer.Exit(exits.OK if audit.sound else exits.FAILED)
