"""The commands for work on a species outside the plan."""

from typing import Annotated

import typer

import biorig
from biorig.cli import exit_codes
from biorig.cli.commands.amendments import submit
from biorig.cli.commands.evaluations import load_to_run
from biorig.cli.options import (
    By,
    ById,
    File,
    ForgetLost,
    Json,
    Role,
    TheLab,
    WithReason,
    argument,
    command,
    option,
)

app = typer.Typer()

Species = Annotated[str, argument("SPECIES", "A species, or the id of its SETTING.")]
Test = Annotated[str | None, option("ID", "The attack TEST, if several have that species.")]


@command(app)
def explore(
    lab: TheLab,
    context: typer.Context,
    file: File,
    species: Species,
    subject: Annotated[str, option("ID", "Whose ARTEFACT is presented, or who is concealed.")],
    note: Annotated[str, option("TEXT", "What you try. It is kept outside the journal.")],
    presentations: Annotated[int | None, option("N", "How many. [default: until you stop]")] = None,
    test: Test = None,
    artefact: Annotated[str | None, option("ID", "The one of the register that is used.")] = None,
    attacker: Annotated[str | None, option("NAME", "Who presents it. [default: --by]")] = None,
    by: By = None,
    role: Role = "tester",
    forget_lost: ForgetLost = False,
    as_json: Json = False,
) -> None:
    """Try a species freely at the bench, outside the plan. A success counts."""
    from biorig.cli.output import progress
    from biorig.cli.output import status as show

    aim = biorig.Explore(species, subject, note, presentations, test, artefact)
    options = biorig.SittingOptions(attacker=attacker, forget_lost=forget_lost, explore=aim)
    setup, notices = load_to_run(lab, context, file)
    with progress.listening(False, setup.wiring.adapter.presenter.attended, notices) as listener:
        status = progress.sit(
            lambda control: lab.run(
                setup, options, by=by, role=role, control=control, listener=listener
            )
        )
    show.status(status, as_json)
    show.after_exploring(status)
    raise typer.Exit(exit_codes.of_run(status.state, status.verdict))


@command(app)
def log_work(
    evaluation: ById,
    species: Species,
    minutes: Annotated[float, option("N", "How long it took.")],
    why: WithReason,
    presentations: Annotated[int, option("N", "How many attacks were tried.")] = 0,
    successes: Annotated[int, option("N", "How many of those worked. They count.")] = 0,
    subject: Annotated[str | None, option("ID", "Whose ARTEFACT it was.")] = None,
    test: Test = None,
    as_json: Json = False,
) -> None:
    """Log work on a species away from the bench, such as making its ARTEFACTs."""
    from biorig.cli.output import status as show

    work = biorig.LogWork(species, minutes, presentations, successes, subject, test)
    submit(evaluation, work, why)
    show.after_work(evaluation.status(), as_json)


@command(app)
def take_back_work(
    evaluation: ById,
    seq: Annotated[int, argument("SEQ", "Its event, from `biorig log`.")],
    why: WithReason,
    as_json: Json = False,
) -> None:
    """Take back work that was logged by mistake. For an evaluator."""
    from biorig.cli.output import status as show

    submit(evaluation, biorig.TakeBackWork(seq), why)
    show.after_work(evaluation.status(), as_json)
