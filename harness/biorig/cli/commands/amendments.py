"""The commands that change an evaluation which has begun."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

import biorig
from biorig.cli.options import (
    By,
    ByFile,
    ById,
    Json,
    Role,
    WithOptionalReason,
    WithReason,
    argument,
    command,
    flag,
    option,
)
from biorig.errors import BadInput

if TYPE_CHECKING:
    from biorig import Evaluation, Why
    from biorig.lab.change.submit import Change

T = TypeVar("T")

app = typer.Typer()

Setting = Annotated[str | None, option("ID", "Only in this SETTING.")]


def submit(evaluation: "Evaluation", change: "Change[T]", why: "Why") -> T:
    """Makes the change, and says so if it has to wait for a sitting."""
    import asyncio

    async def waiting_aloud() -> T:
        waiting = "Waiting for the run to end its ATTEMPT..."
        asyncio.get_running_loop().call_later(2, lambda: print(waiting, file=sys.stderr))
        return await evaluation.submit(change, why)

    return asyncio.run(waiting_aloud())


def _show(evaluation: "Evaluation", as_json: bool) -> None:
    from biorig.cli.output import status

    status.after_a_change(evaluation.status(), as_json)


@command(app)
def withdraw(
    evaluation: ById,
    seq: Annotated[str, argument("SEQ", "The ATTEMPT's seq, or `last`.")],
    why: WithReason,
    as_json: Json = False,
) -> None:
    """Make an ATTEMPT VOID, so that it is made again."""
    if not (seq.isdecimal() or seq.lower() == "last"):
        raise BadInput("SEQ: give the number that `biorig attempts` shows, or the word last")
    was = evaluation.attempt(int(seq) if seq.isdecimal() else "last")
    submit(evaluation, biorig.Withdraw(was.seq), why)
    print(
        f"Withdrawn: seq {was.seq}, the {was.outcome} of {was.subject} in {was.test} > "
        f"{was.setting} ({was.role} {was.trial}, ATTEMPT {was.attempt}).",
        file=sys.stderr,
    )
    _show(evaluation, as_json)


@command(app)
def skip(
    evaluation: ById,
    why: WithReason,
    test: Annotated[str | None, option("ID", "Only in this TEST.")] = None,
    setting: Setting = None,
    subject: Annotated[list[str] | None, option("ID", "Only for this SUBJECT or person.")] = None,
    as_json: Json = False,
) -> None:
    """Skip the remaining TRIALs of a TEST, SETTING or SUBJECT."""
    submit(evaluation, biorig.Skip(test, setting, subject or ()), why)
    _show(evaluation, as_json)


@command(app)
def top_up(
    evaluation: ById,
    test: Annotated[str, argument("TEST")],
    why: WithReason,
    setting: Setting = None,
    subject: Annotated[str | None, option("ID", "Who gets the TRIALs.")] = None,
    trials: Annotated[int | None, typer.Option(help="How many. [default: those missing]")] = None,
    as_json: Json = False,
) -> None:
    """Add TRIALs to a TEST that has too few conclusive ones. For an evaluator."""
    submit(evaluation, biorig.TopUp(test, setting, subject, trials), why)
    _show(evaluation, as_json)


@command(app)
def rule(
    evaluation: ById,
    point: Annotated[str, argument("POINT", "Its id, from `biorig status`.")],
    accept: Annotated[
        bool, flag("--accept/--uphold", "Accept: no harm was done. Uphold: the concern stands.")
    ],
    why: WithReason,
    as_json: Json = False,
) -> None:
    """Accept an open point, or uphold it. For an evaluator."""
    from biorig.cli.output import status

    before = evaluation.status()
    submit(evaluation, biorig.Rule(point, upheld=not accept), why)
    status.after_a_ruling(before, evaluation.status(), point, as_json)


@command(app)
def amend(
    evaluation: ByFile,
    why: WithReason,
    add: Annotated[
        list[str] | None,
        option("ID", "The id of a new SUBJECT. Required once someone has been erased."),
    ] = None,
) -> None:
    """Record what was added to the files of an evaluation that has begun. For an evaluator."""
    assert evaluation.file
    for change in submit(evaluation, biorig.Amend(evaluation.file, add or ()), why):
        print(f"Recorded: {change}")


@command(app)
def withdraw_consent(
    evaluation: ById,
    person: Annotated[str, argument("PERSON")],
    why: WithReason,
    as_json: Json = False,
) -> None:
    """Record that a person has withdrawn consent. Their results stay; see also `erase`."""
    submit(evaluation, biorig.WithdrawConsent(person), why)
    _show(evaluation, as_json)


@command(app)
def pause(evaluation: ById, why: WithOptionalReason) -> None:
    """Pause a run from another terminal."""
    submit(evaluation, biorig.Pause(), why)


@command(app)
def review(
    evaluation: ById,
    case: Annotated[str | None, argument("[CASE]", "A ticket or a transaction's id.")] = None,
    ruling: Annotated[str | None, argument("[accept|reject|attack]")] = None,
    table: Annotated[Path | None, option("FILE", "A table of rulings.", "--from")] = None,
    by: By = None,
    role: Role = "operator",
) -> None:
    """Record an OPERATOR's ruling, or a table of them."""
    why = biorig.Why(by=by, role=role)
    if table and not case:
        taken = submit(evaluation, biorig.ImportRulings(table), why)
    elif case and ruling and not table:
        taken = submit(evaluation, biorig.Review(case, ruling), why)
    else:
        raise BadInput("give a CASE and its ruling, or a table with --from")
    print(
        f"Recorded: {taken.ruled}. Known already: {taken.known}. "
        f"Not in the queue: {taken.unknown}. Still waiting: {taken.waiting}."
    )
