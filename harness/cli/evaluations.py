"""The commands that take an evaluation from its first files to a verdict."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.cli import exits
from harness.cli.options import By, Cause, File, ForgetLost, Id, Json, Reason, Role, Store
from harness.errors import BadInput
from harness.lab import DEFAULT_STORE

app = typer.Typer()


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
    role: Role = "tester",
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
                role=role,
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
    role: Role = "tester",
    cause: Cause = None,
    forget_lost: ForgetLost = False,
) -> None:
    """End an evaluation for good. Its references are removed from the TOE."""
    from harness.cli import show, sitting
    from harness.lab.running import abort

    status = sitting.sit(
        lambda control: abort(
            file,
            store,
            reason=reason,
            by=by,
            role=role,
            cause=cause,
            control=control,
            forget_lost=forget_lost,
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
