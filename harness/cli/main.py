"""The commands and their options."""

import atexit
import gc
import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from harness import __version__
from harness.cli import (
    amendments,
    android,
    capture,
    devices,
    exits,
    listings,
    multimodal,
    profiles,
    reports,
    safekeeping,
    scores,
    serving,
)
from harness.cli.options import By, File, ForgetLost, Id, Json, Reason, Store
from harness.cli.sections import Sections
from harness.errors import BadInput
from harness.lab import DEFAULT_STORE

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


@app.command()
def demo(
    store: Store = DEFAULT_STORE,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the report goes.")] = None,
    as_json: Json = False,
) -> None:
    """Run a simulated evaluation, from start to report."""
    from harness.cli import show, sitting
    from harness.lab.demo import demo

    with sitting.listening() as listener:
        status, page = sitting.sit(
            lambda control: demo(store, out, control=control, listener=listener)
        )
    show.status(status, as_json)
    print(f"Report: {page.absolute()}", file=sys.stderr if as_json else sys.stdout)
    raise typer.Exit(exits.OK if status.state == "finished" else exits.UNDECIDED)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path(),
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="One that `biorig profiles` lists.")
    ] = None,
) -> None:
    """Write a starting set of files."""
    from harness.lab.starting import init

    files = init(folder, profile)
    print(*files, sep="\n")
    print(f"Edit these, then: biorig check {files[0]}", file=sys.stderr)


@app.command()
def check(file: File, as_json: Json = False) -> None:
    """Validate the files, and show the plan. It takes a profile alone too."""
    from harness.cli import show
    from harness.lab.checking import check

    show.plan(check(file), as_json)


@app.command()
def run(
    context: typer.Context,
    file: File,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Print each ATTEMPT as JSON once it is on disk.")
    ] = False,
    present: Annotated[
        list[str] | None, typer.Option(metavar="IDS", help="Run only what is due for these people.")
    ] = None,
    practice: Annotated[
        int,
        typer.Option(metavar="N", help="Presentations for each SUBJECT that count for nothing."),
    ] = 0,
    attacker: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who presents ARTEFACTs. [default: --by]")
    ] = None,
    condition: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A value that a SETTING asks for."),
    ] = None,
    by: By = None,
    forget_lost: ForgetLost = False,
) -> None:
    """Run an evaluation, or resume it. Ctrl-C pauses."""
    from harness.cli import lists, show, sitting
    from harness.lab import elsewhere, overview
    from harness.lab.running import run
    from harness.lab.setup import load

    if as_json and follow:
        raise BadInput("--json and --follow both write to standard output; choose one")
    setup, source = load(file), context.get_parameter_source("store")
    is_new = source and source.name == "DEFAULT" and elsewhere.is_new(setup)
    news = [f"A new evaluation, in the store {Path(store).absolute()}."] if is_new else []
    with sitting.listening(follow, setup.wiring.adapter.presenter.attended, news) as listener:
        status = sitting.sit(
            lambda control: run(
                setup,
                store,
                by=by,
                present=present,
                practice=practice,
                attacker=attacker,
                conditions=dict(each.partition("=")[::2] for each in condition or ()),
                control=control,
                listener=listener,
                forget_lost=forget_lost,
            )
        )
    show.status(status, as_json, stderr=follow)
    if present and status.state == "paused":
        lists.before_they_go(overview.outstanding(status.id, store, people=present))
    show.what_next(status)
    raise typer.Exit(exits.of_run(status.state, status.verdict))


@app.command()
def abort(
    file: File,
    reason: Reason,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
    by: By = None,
    forget_lost: ForgetLost = False,
) -> None:
    """End an evaluation for good. Its references are removed from the TOE."""
    from harness.cli import show, sitting
    from harness.lab.running import abort

    status = sitting.sit(
        lambda control: abort(
            file, store, reason=reason, by=by, control=control, forget_lost=forget_lost
        )
    )
    show.status(status, as_json)
    show.what_next(status)
    raise typer.Exit(exits.CANNOT_WORK if status.enrolment.still_held else exits.OK)


@app.command()
def status(id_: Id, store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """Show progress, verdicts and open points."""
    from harness.cli import show
    from harness.lab.results import status

    show.status(status(id_, store), as_json)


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


app.add_typer(listings.app)
app.add_typer(amendments.app)
app.add_typer(safekeeping.app)
app.add_typer(reports.app)
app.add_typer(serving.app)
app.add_typer(devices.app)
app.add_typer(capture.app)
app.add_typer(android.app)
app.add_typer(scores.app)
app.add_typer(multimodal.app)
app.add_typer(profiles.app)


def main() -> None:
    # Imports make many objects and no garbage. Searching them for cycles, while starting and
    # again on the way out, would take a quarter of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not crash an old terminal
    app()
