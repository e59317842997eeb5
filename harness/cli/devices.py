"""The commands that look at a bench before an evaluation does."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli import exits
from harness.cli.options import Json

if TYPE_CHECKING:
    from harness.lab.devices import Device, Probe

app = typer.Typer()


@app.command()
def devices(
    file: Annotated[
        Path | None,
        typer.Option("--probe", metavar="FILE", help="Open this evaluation's bench, and check it."),
    ] = None,
    as_json: Json = False,
) -> None:
    """List what is attached, and what is in the way of using it."""
    from harness.cli import export, sitting
    from harness.lab.devices import attached, probe

    if file:
        probed = sitting.sit(lambda control: probe(file, control))
        (export.as_json if as_json else _show_probe)(probed)
        raise typer.Exit(exits.OK if probed.healthy else exits.CANNOT_WORK)
    kinds = attached()
    if as_json:
        export.as_json([device for found in kinds.values() for device in found])
    else:
        for kind, found in kinds.items():
            _show_kind(kind, found)


def _show_kind(kind: str, found: "list[Device]") -> None:
    print(f"{kind}:" if found else f"{kind}: none")
    for device in found:
        adapters = f"[{', '.join(device.adapters)}]" if device.adapters else None
        print("", *filter(None, [device.address, device.description, adapters]), sep="  ")
        if device.problem:
            print(f"    ! {device.problem}")


def _show_probe(probed: "Probe") -> None:
    print(f"adapter: {probed.adapter}{' (SIMULATED)' if probed.simulated else ''}")
    for name, fact in probed.facts.items():
        print(f"  {name}: {fact}")
    if probed.room is not None:
        print(f"room: {probed.room} more references")
    print("health check: answered" if probed.healthy else f"health check failed: {probed.problem}")
