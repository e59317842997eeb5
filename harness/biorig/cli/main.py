"""The `biorig` program, and its `--help`. The commands are in `commands/`."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated, Any

import typer

from biorig.cli.commands import (
    amendments,
    artefacts,
    devices,
    evaluations,
    exploration,
    importing,
    jobs,
    mobile,
    multimodal,
    pictures,
    privacy,
    quotes,
    read,
    reports,
    scores,
    serve,
)
from biorig.cli.exit_codes import Commands
from biorig.version import __version__

SECTIONS = {
    "Getting ready": "demo profiles init check plan crew-size",
    "Running": "run outstanding pause abort sheet import",
    "Exploration": "explore log-work take-back-work",
    "Changing an evaluation": "withdraw skip top-up rule amend",
    "ARTEFACTs": "artefacts register-artefact correct-artefact",
    "OPERATORs": "queue review",
    "Results": "status attempts rates multimodal log trace pictures",
    "Reports and evidence": "job mobile others report notes authorise issued verify signing-key",
    "Pictures for the report": "illustrations add-picture replace-picture remove-picture "
    "describe-species preview",
    "Scores": "scores export-scores",
    "People's data, and backups": "withdraw-consent export erase strike backup restore",
    "Devices": "devices calibrate capture android simulate",
    "The server": "serve token",
}


class Sections(Commands):
    """Lists the commands in the order in which a lab needs them."""

    def get_help_option(self, ctx: Any) -> Any:
        if option := super().get_help_option(ctx):
            option.default = False  # typer would load pydantic to check None
        return option

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width, left = max(map(len, self.commands)), dict(self.commands)
        sections = {title: names.split() for title, names in SECTIONS.items()}
        for title, names in (sections | {"Other": left}).items():
            chosen = [(name, left.pop(name)) for name in list(names)]
            if chosen:
                with formatter.section(title):
                    formatter.write_dl(
                        [(name.ljust(width), each.get_short_help_str(200)) for name, each in chosen]
                    )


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


for commands in (
    evaluations,
    quotes,
    importing,
    read,
    amendments,
    artefacts,
    exploration,
    privacy,
    jobs,
    mobile,
    pictures,
    reports,
    serve,
    devices,
    scores,
    multimodal,
):
    app.add_typer(commands.app)


def main() -> None:
    # Imports make many objects and no garbage. Searching them for cycles, while starting and
    # again on the way out, would take a quarter of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if sys.argv[1:2] == ["scores"]:  # over in a moment, so start-up is most of its time
        gc.set_threshold(1_000_000)
        # OpenBLAS's idle threads would spin for 0.1 s on the cores that read the file.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not crash an old terminal
    app()
