"""The command that takes one picture."""

import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def capture(
    adapter: Annotated[str, typer.Argument(metavar="ADAPTER", help="Such as camera or upek.")],
    out: Annotated[Path, typer.Option(metavar="FILE.png", help="Where the picture goes.")],
    options: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="An option of the device, as in [bench]."),
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long to wait for a presentation.")
    ] = 30,
) -> None:
    """Take one picture with an imaging device."""
    from harness.cli import sitting
    from harness.lab import capturing

    identity = sitting.sit(
        lambda control: capturing.capture(
            adapter,
            out,
            options or (),
            timeout_s=timeout,
            control=control,
            on_ready=lambda: print("Present now.", file=sys.stderr, flush=True),
        )
    )
    print(f"Wrote {'a SIMULATED picture to ' if identity.simulated else ''}{out}", file=sys.stderr)
