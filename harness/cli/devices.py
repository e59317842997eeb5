"""The commands that look at a bench, or stand in for one, outside any evaluation."""

import sys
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
    """List the attached devices, and anything that keeps biorig from them."""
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


@app.command()
def simulate(
    kind: Annotated[str, typer.Argument(metavar="KIND", help="Such as ef01.")],
    options: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="An option of [bench.simulator]."),
    ] = None,
    subject: Annotated[str, typer.Option(metavar="ID", help="Who keeps presenting.")] = "S01",
    memory: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep references here between starts.")
    ] = None,
) -> None:
    """Serve a simulator until stopped. The first line of output is its address."""
    from harness.cli import sitting
    from harness.lab.simulating import simulate

    async def serve(control: sitting.Control) -> None:
        with simulate(kind, options or (), subject=subject, memory=memory) as address:
            print(address, flush=True)
            print(f"A SIMULATED {kind} is serving. Ctrl-C stops it.", file=sys.stderr)
            await control.stopping.wait()

    sitting.sit(serve)
