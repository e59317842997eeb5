"""The commands for phones, and the calibration that a new model needs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import biorig
from biorig.cli import exit_codes
from biorig.cli.options import (
    File,
    Json,
    TheLab,
    command,
)

if TYPE_CHECKING:
    from biorig.lab.devices.calibrate import Calibration

app = typer.Typer()
phones = typer.Typer(help="Work with Android phones.", no_args_is_help=True)
app.add_typer(phones, name="android")


@command(phones)
def read(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Saved logcat or dumpsys output.")],
    user: Annotated[int, typer.Option(metavar="N", help="The Android user to count for.")] = 0,
    as_json: Json = False,
) -> None:
    """Show what the android adapter sees in a saved capture."""
    from biorig.cli.output import json

    reading = biorig.Lab.read_android_capture(file, user)
    if as_json:
        json.as_json(reading)
        return
    for name, value in reading.items():
        if value is not None:
            print(f"{name}: {value!r}")  # quoted, since a screen's text could rewrite a terminal


@command(app)
def calibrate(lab: TheLab, file: File, as_json: Json = False) -> None:
    """Try a bench out with one genuine and one impostor presentation. Nothing is counted."""
    from biorig.cli.output import json, progress

    found = progress.sit(lambda control: lab.calibrate(file, control=control))
    (json.as_json if as_json else _show)(found)
    if found.still_enrolled:
        raise typer.Exit(exit_codes.CANNOT_WORK)
    raise typer.Exit(
        exit_codes.OK
        if found.passed
        else exit_codes.UNDECIDED
        if found.paused
        else exit_codes.FAILED
    )


def _show(found: "Calibration") -> None:
    if found.simulated:
        print("SIMULATED: this says nothing about a real product.")
    for reading in found.readings:
        reason = f" ({reading.reason})" if reading.reason else ""
        score = "" if reading.score is None else f", score {reading.score:g}"
        wrong = "" if reading.outcome is reading.expected else f"; it should be {reading.expected}"
        print(f"{reading.step}: {reading.outcome}{reason}{score}{wrong}")
        for ms, text, times in reading.trace:
            print(f"  {ms:9.1f} ms  {text}{f' ({times} times)' if times > 1 else ''}")
    if found.passed:
        print("Both presentations came out as they should.")
    elif found.paused:
        print(f"Not calibrated, since it was cut short: {found.paused}")
    else:
        print("Not calibrated: check the options and patterns of [bench], then try again.")
    if found.still_enrolled:
        print("The enrolment is still on the TOE. Give the same command again to remove it.")
