"""The commands that take an evaluation from its first files to a verdict."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import biorig
from biorig.cli import exit_codes
from biorig.cli.options import (
    By,
    ByFile,
    ById,
    File,
    ForgetLost,
    Json,
    Role,
    TheLab,
    WithReason,
    argument,
    command,
    flag,
    option,
)
from biorig.errors import BadInput
from biorig.lab import DEFAULT_STORE

if TYPE_CHECKING:
    from biorig import Lab
    from biorig.lab.setup.load import Setup

app = typer.Typer()


@command(app)
def profiles(
    name: Annotated[str | None, argument("[NAME]", "Print this one, to start from.")] = None,
    schema: Annotated[
        bool, flag("--schema", "Print the JSON Schema of a profile, for editors.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the bundled profiles, or print one."""
    from biorig.cli.output import json
    from biorig.lab.setup import templates
    from biorig.method.profile.profile import json_schema

    if name and (schema or as_json):
        raise BadInput("a profile is printed as TOML; leave out NAME, or --schema and --json")
    if name:
        sys.stdout.buffer.write(templates.file_of(name).read_bytes())
    elif schema or as_json:
        json.print_json(json_schema() if schema else biorig.Lab.profiles())
    else:
        print(f"{'Profile':28} {'Level':12} {'SUBJECTs':>8} {'TRIALs':>7}  Is")
        for each in biorig.Lab.profiles():
            sizes = f"{each.subjects:>8,} {each.trials:>7,}"
            needs = "; uses a corpus" if each.corpora else ""
            print(f"{each.id:28} {each.level:12} {sizes}  {each.name}{needs}")
        print("None is a scheme's own. To start from one: biorig init --profile NAME")


@command(app)
def demo(
    lab: TheLab,
    out: Annotated[Path | None, option("DIR", "Where the report goes.")] = None,
    as_json: Json = False,
) -> None:
    """Run a simulated evaluation, from start to report."""
    from biorig.cli.output import progress
    from biorig.cli.output import status as show

    with progress.listening() as listener:
        status, page = progress.sit(
            lambda control: lab.demo(out, control=control, listener=listener)
        )
    show.status(status, as_json)
    print(f"Report: {page.absolute()}", file=sys.stderr if as_json else sys.stdout)
    raise typer.Exit(exit_codes.OK if status.state == "finished" else exit_codes.UNDECIDED)


@command(app)
def init(
    folder: Annotated[Path, argument("[DIR]")] = Path(),
    profile: Annotated[str | None, option("NAME", "One that `biorig profiles` lists.")] = None,
) -> None:
    """Write a starting set of files."""
    files = biorig.Lab.init(folder, profile)
    print(*files, sep="\n")
    print(f"These are SIMULATED, and run as they are: biorig run {files[0]}", file=sys.stderr)


@command(app)
def check(file: File, as_json: Json = False) -> None:
    """Validate the files, and show the plan. It takes a profile alone too."""
    from biorig.cli.output import status as show

    show.plan(biorig.Lab.check(file), as_json)


def load_to_run(lab: "Lab", context: typer.Context, file: Path) -> tuple["Setup", list[str]]:
    """Returns the file's setup, and what to tell the user should it begin a new evaluation."""
    from biorig.lab.setup.create import refuse_second_start
    from biorig.lab.setup.load import load

    setup, source = load(file), context.get_parameter_source("store")
    if not (source and source.name == "DEFAULT") or setup.file.id in lab:
        return setup, []
    refuse_second_start(setup)
    return setup, [f"A new evaluation, in the store {Path(DEFAULT_STORE).absolute()}."]


@command(app)
def run(
    lab: TheLab,
    context: typer.Context,
    file: File,
    as_json: Json = False,
    follow: Annotated[
        bool, flag("--follow", "Print each ATTEMPT as JSON once it is on disk.")
    ] = False,
    present: Annotated[
        list[str] | None, option("IDS", "Run only what is due for these people.")
    ] = None,
    practice: Annotated[
        int, option("N", "Practice presentations for each SUBJECT; recorded but not counted.")
    ] = 0,
    attacker: Annotated[
        str | None, option("NAME", "Who presents ARTEFACTs. [default: --by]")
    ] = None,
    condition: Annotated[
        list[str] | None,
        option("NAME=VALUE", "A measured condition that a SETTING requires, such as light=20."),
    ] = None,
    by: By = None,
    role: Role = "tester",
    forget_lost: ForgetLost = False,
) -> None:
    """Run an evaluation, or resume it. Ctrl-C pauses."""
    from biorig.cli.output import lists, progress
    from biorig.cli.output import status as show

    if as_json and follow:
        raise BadInput("--json and --follow both write to standard output; choose one")
    setup, notices = load_to_run(lab, context, file)
    conditions = dict(each.partition("=")[::2] for each in condition or ())
    options = biorig.SittingOptions(present, practice, attacker, conditions, forget_lost)
    with progress.listening(follow, setup.wiring.adapter.presenter.attended, notices) as listener:
        status = progress.sit(
            lambda control: lab.run(
                setup, options, by=by, role=role, control=control, listener=listener
            )
        )
    show.status(status, as_json, stderr=follow)
    if present and status.state == "paused":
        lists.before_they_go(lab[status.id].outstanding(present))
    show.what_next(status)
    raise typer.Exit(exit_codes.of_run(status.state, status.verdict))


@command(app)
def abort(
    evaluation: ByFile, why: WithReason, as_json: Json = False, forget_lost: ForgetLost = False
) -> None:
    """End an evaluation for good. Its references are removed from the TOE."""
    from biorig.cli.output import progress
    from biorig.cli.output import status as show

    status = progress.sit(
        lambda control: evaluation.abort(why, forget_lost=forget_lost, control=control)
    )
    show.status(status, as_json)
    show.what_next(status)
    raise typer.Exit(exit_codes.CANNOT_WORK if status.enrolment.still_held else exit_codes.OK)


@command(app)
def status(evaluation: ById, as_json: Json = False) -> None:
    """Show progress, verdicts and open points."""
    from biorig.cli.output import jobs
    from biorig.cli.output import status as show

    show.status(evaluation.status(), as_json)
    if not as_json and (others := evaluation.others()):
        print("", *jobs.others(others), sep="\n")
