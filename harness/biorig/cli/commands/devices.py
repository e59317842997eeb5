"""The commands that look at a bench, or stand in for one, outside any evaluation."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import biorig
from biorig.cli import exit_codes
from biorig.cli.options import Json, command

if TYPE_CHECKING:
    from biorig.lab.devices.probe import Device, Probe

app = typer.Typer()


@command(app)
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
    from biorig.cli.output import progress

    identity = progress.sit(
        lambda control: biorig.Lab.capture(
            adapter,
            out,
            options or (),
            timeout_s=timeout,
            control=control,
            on_ready=lambda: print("Present now.", file=sys.stderr, flush=True),
        )
    )
    print(f"Wrote {'a SIMULATED picture to ' if identity.simulated else ''}{out}", file=sys.stderr)


@command(app)
def devices(
    file: Annotated[
        Path | None,
        typer.Option("--probe", metavar="FILE", help="Open this evaluation's bench, and check it."),
    ] = None,
    as_json: Json = False,
) -> None:
    """List the attached devices, and anything that keeps biorig from them."""
    from biorig.cli.output import json, progress

    if file:
        probed = progress.sit(lambda control: biorig.Lab.probe(file, control=control))
        (json.as_json if as_json else _show_probe)(probed)
        raise typer.Exit(exit_codes.OK if probed.healthy else exit_codes.CANNOT_WORK)
    kinds = biorig.Lab.devices()
    if as_json:
        json.as_json([device for found in kinds.values() for device in found])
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


@command(app)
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
    from biorig.cli.output import progress

    async def serve(control: progress.Control) -> None:
        with biorig.Lab.simulate(kind, options or (), subject=subject, memory=memory) as address:
            print(address, flush=True)
            print(f"A SIMULATED {kind} is serving. Ctrl-C stops it.", file=sys.stderr)
            await control.stopping.wait()

    progress.sit(serve)
