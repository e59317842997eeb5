"""The commands that take an evaluation from its first files to a verdict."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from biorig.cli import exit_codes
from biorig.cli.options import By, Cause, File, ForgetLost, Id, Json, Reason, Role, Store
from biorig.errors import BadInput
from biorig.lab import DEFAULT_STORE

app = typer.Typer()


@app.command()
def profiles(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Print this one, to start from.")
    ] = None,
    schema: Annotated[
        bool, typer.Option("--schema", help="Print the JSON Schema of a profile, for editors.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the bundled profiles, or print one."""
    from biorig.cli.output import json
    from biorig.lab.setup import templates as lab

    if name and (schema or as_json):
        raise BadInput("a profile is printed as TOML; leave out NAME, or --schema and --json")
    if name:
        sys.stdout.buffer.write(lab.file_of(name).read_bytes())
    elif schema or as_json:
        json.as_json(lab.json_schema() if schema else lab.profiles())
    else:
        print(f"{'Profile':28} {'Level':12} {'SUBJECTs':>8} {'TRIALs':>7}  Is")
        for each in lab.profiles():
            sizes = f"{each.subjects:>8,} {each.trials:>7,}"
            needs = "; needs a corpus" if each.corpora else ""
            print(f"{each.id:28} {each.level:12} {sizes}  {each.name}{needs}")
        print("None is a scheme's own. To start from one: biorig init --profile NAME")


@app.command()
def demo(
    store: Store = DEFAULT_STORE,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the report goes.")] = None,
    as_json: Json = False,
) -> None:
    """Run a simulated evaluation, from start to report."""
    from biorig.cli.output import progress
    from biorig.cli.output import status as show
    from biorig.lab.demo import demo

    with progress.listening() as listener:
        status, page = progress.sit(
            lambda control: demo(store, out, control=control, listener=listener)
        )
    show.status(status, as_json)
    print(f"Report: {page.absolute()}", file=sys.stderr if as_json else sys.stdout)
    raise typer.Exit(exit_codes.OK if status.state == "finished" else exit_codes.UNDECIDED)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path(),
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="One that `biorig profiles` lists.")
    ] = None,
) -> None:
    """Write a starting set of files."""
    from biorig.lab.setup.templates import init

    files = init(folder, profile)
    print(*files, sep="\n")
    print(f"Edit these, then: biorig check {files[0]}", file=sys.stderr)


@app.command()
def check(file: File, as_json: Json = False) -> None:
    """Validate the files, and show the plan. It takes a profile alone too."""
    from biorig.cli.output import status as show
    from biorig.lab.setup.check import check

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
    from biorig.cli.output import lists, progress
    from biorig.cli.output import status as show
    from biorig.lab.read import outstanding
    from biorig.lab.run.sitting import run
    from biorig.lab.setup import default_store
    from biorig.lab.setup.load import load

    if as_json and follow:
        raise BadInput("--json and --follow both write to standard output; choose one")
    setup, source = load(file), context.get_parameter_source("store")
    is_new = source and source.name == "DEFAULT" and default_store.is_new(setup)
    news = [f"A new evaluation, in the store {Path(store).absolute()}."] if is_new else []
    with progress.listening(follow, setup.wiring.adapter.presenter.attended, news) as listener:
        status = progress.sit(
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
        lists.before_they_go(outstanding.outstanding(status.id, store, people=present))
    show.what_next(status)
    raise typer.Exit(exit_codes.of_run(status.state, status.verdict))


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
    from biorig.cli.output import progress
    from biorig.cli.output import status as show
    from biorig.lab.run.sitting import abort

    status = progress.sit(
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
    raise typer.Exit(exit_codes.CANNOT_WORK if status.enrolment.still_held else exit_codes.OK)


@app.command()
def status(id_: Id, store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """Show progress, verdicts and open points."""
    from biorig.cli.output import status as show
    from biorig.lab.core.status import status

    show.status(status(id_, store), as_json)
