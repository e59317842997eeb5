"""The `biorig` program. Its commands are in the files beside this one."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from biorig.cli.commands import (
    amendments,
    android,
    devices,
    evaluations,
    multimodal,
    privacy,
    read,
    reports,
    scores,
    serve,
    signing_key,
)
from biorig.cli.sections import Sections
from biorig.version import __version__

app = typer.Typer(
    cls=Sections,
    help="Run biometric evaluations to CEN/TS 18212-3, against real or simulated hardware.",
    epilog="`biorig COMMAND --help` gives a command's options. Where one takes an ID, the "
    "evaluation file will do too.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _version(asked: bool) -> None:
    if asked:
        print(f"biorig {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


app.add_typer(evaluations.app)
app.add_typer(read.app)
app.add_typer(amendments.app)
app.add_typer(privacy.app)
app.add_typer(reports.app)
app.add_typer(signing_key.app)
app.add_typer(serve.app)
app.add_typer(devices.app)
app.add_typer(android.app)
app.add_typer(scores.app)
app.add_typer(multimodal.app)


def main() -> None:
    # Imports make many objects and no garbage. Searching them for cycles, while starting and
    # again on the way out, would take a quarter of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not crash an old terminal
    app()
