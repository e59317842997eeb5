"""The commands that try a bench out, or stand in for one, outside any evaluation."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import biorig
from biorig.cli import exit_codes
from biorig.cli.options import File, Json, TheLab, argument, command, option

if TYPE_CHECKING:
    from biorig.lab.calibration import Calibration
    from biorig.lab.devices import Device, Probe

app = typer.Typer()


@command(app)
def capture(
    adapter: Annotated[str, argument("ADAPTER", "Such as camera or upek.")],
    out: Annotated[Path, option("FILE.png", "Where the picture goes.")],
    options: Annotated[
        list[str] | None, option("KEY=VALUE", "An option of the device, as in [bench].", "--set")
    ] = None,
    timeout: Annotated[float, option("SECONDS", "How long to wait for a presentation.")] = 30,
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
        Path | None, option("FILE", "Open this evaluation's bench, and check it.", "--probe")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the attached devices, and any problem in using them."""
    from biorig.cli.output import json, progress

    if file:
        probed = progress.sit(lambda control: biorig.Lab.probe(file, control=control))
        (json.print_json if as_json else _show_probe)(probed)
        raise typer.Exit(exit_codes.OK if probed.healthy else exit_codes.CANNOT_WORK)
    kinds = biorig.Lab.devices()
    if as_json:
        json.print_json([device for found in kinds.values() for device in found])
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
    passed = "answered" if probed.has_device else "none, since the tester works the TOE"
    print(f"health check: {passed}" if probed.healthy else f"health check failed: {probed.problem}")


@command(app)
def simulate(
    kind: Annotated[str, argument("KIND", "Such as ef01.")],
    options: Annotated[
        list[str] | None, option("KEY=VALUE", "An option of [bench.simulator].", "--set")
    ] = None,
    subject: Annotated[str, option("ID", "The SUBJECT who presents to the simulator.")] = "S01",
    memory: Annotated[Path | None, option("DIR", "Keep references here between starts.")] = None,
) -> None:
    """Serve a simulator until stopped. The first line of output is its address."""
    from biorig.cli.output import progress

    async def serve(control: biorig.Control) -> None:
        with biorig.Lab.simulate(kind, options or (), subject=subject, memory=memory) as address:
            print(address, flush=True)
            print(f"A SIMULATED {kind} is serving. Ctrl-C stops it.", file=sys.stderr)
            await control.stopping.wait()

    progress.sit(serve)


phones = typer.Typer(help="Work with Android phones.", no_args_is_help=True)
app.add_typer(phones, name="android")


@command(phones)
def read(
    file: Annotated[Path, argument("FILE", "Saved logcat or dumpsys output.")],
    user: Annotated[int, option("N", "The Android user to count for.")] = 0,
    as_json: Json = False,
) -> None:
    """Show what the android adapter sees in a saved capture."""
    from biorig.cli.output import json

    reading = biorig.Lab.read_android_capture(file, user)
    if as_json:
        json.print_json(reading)
        return
    for name, value in reading.items():
        if value is not None:
            print(f"{name}: {value!r}")  # quoted, since a screen's text could rewrite a terminal


@command(app)
def calibrate(lab: TheLab, file: File, as_json: Json = False) -> None:
    """Try a bench out with one presentation to accept and one to reject. Nothing is counted."""
    from biorig.cli.output import json, progress

    found = progress.sit(lambda control: lab.calibrate(file, control=control))
    (json.print_json if as_json else _show)(found)
    if found.still_enrolled:
        raise typer.Exit(exit_codes.CANNOT_WORK)
    if not found.passed:
        raise typer.Exit(exit_codes.UNDECIDED if found.paused else exit_codes.FAILED)


def _show(found: "Calibration") -> None:
    if found.simulated:
        print("SIMULATED: this says nothing about a real product.")
    for reading in found.readings:
        reason = f" ({reading.reason})" if reading.reason else ""
        score = "" if reading.score is None else f", score {reading.score:g}"
        given, expected = map(reading.in_words, (reading.outcome, reading.expected))
        wrong = "" if given == expected else f"; it should be {expected}"
        print(f"{reading.step}: {given}{reason}{score}{wrong}")
        for ms, text, times in reading.trace:
            print(f"  {ms:9.1f} ms  {text}{f' ({times} times)' if times > 1 else ''}")
    if found.passed:
        print("Each presentation came out as it should.")
    elif found.paused:
        print(f"Not calibrated, since it was cut short: {found.paused}")
    else:
        print("Not calibrated: check the options and patterns of [bench], then try again.")
    if found.still_enrolled:
        print("The enrolment is still on the TOE. Give the same command again to remove it.")
