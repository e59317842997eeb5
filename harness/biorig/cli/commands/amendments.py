"""The commands that change an evaluation which has begun."""

import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from biorig.cli.options import By, Cause, File, Id, Json, OptionalReason, Reason, Role, Store
from biorig.errors import BadInput
from biorig.lab import DEFAULT_STORE

if TYPE_CHECKING:
    from biorig.lab.change.amendments import Why
    from biorig.method.status import Status

T = TypeVar("T")

app = typer.Typer()

Setting = Annotated[str | None, typer.Option(metavar="ID", help="Only in this SETTING.")]


def act(
    reason: str | None,
    by: str | None,
    role: str,
    cause: str | None,
    action: Callable[["Why"], Awaitable[T]],
) -> T:
    import asyncio

    from biorig.lab.change.amendments import Why

    async def acting() -> T:
        waiting = "Waiting for the run to end its ATTEMPT..."
        asyncio.get_running_loop().call_later(2, lambda: print(waiting, file=sys.stderr))
        return await action(Why(reason, by, role, cause))

    return asyncio.run(acting())


def _show(status: "Status", as_json: bool) -> None:
    from biorig.cli.output import status as show

    show.after_a_change(status, as_json)


@app.command()
def withdraw(
    id_: Id,
    seq: Annotated[str, typer.Argument(metavar="SEQ", help="The ATTEMPT's seq, or `last`.")],
    reason: Reason,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "tester",
    cause: Cause = None,
    as_json: Json = False,
) -> None:
    """Make an ATTEMPT VOID, so that it is made again."""
    from biorig.lab.change.amendments import withdraw

    if not (seq.isdecimal() or seq.lower() == "last"):
        raise BadInput("SEQ: give the number that `biorig attempts` shows, or the word last")
    number = int(seq) if seq.isdecimal() else None
    was, status = act(
        reason, by, role, cause, lambda why: withdraw(id_, store, seq=number, why=why)
    )
    print(
        f"Withdrawn: seq {was.seq}, the {was.outcome} of {was.subject} in {was.test} > "
        f"{was.setting} ({was.role} {was.trial}, ATTEMPT {was.attempt}).",
        file=sys.stderr,
    )
    _show(status, as_json)


@app.command()
def skip(
    id_: Id,
    reason: Reason,
    test: Annotated[str | None, typer.Option(metavar="ID", help="Only in this TEST.")] = None,
    setting: Setting = None,
    subject: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only for this SUBJECT or person.")
    ] = None,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "tester",
    cause: Cause = None,
    as_json: Json = False,
) -> None:
    """Leave out what is due for a TEST, SETTING or SUBJECT."""
    from biorig.lab.change.amendments import skip

    def skipping(why: "Why") -> Awaitable["Status"]:
        return skip(id_, store, test=test, setting=setting, subjects=subject or (), why=why)

    _show(act(reason, by, role, cause, skipping), as_json)


@app.command()
def top_up(
    id_: Id,
    test: Annotated[str, typer.Argument(metavar="TEST")],
    reason: Reason,
    setting: Setting = None,
    subject: Annotated[str | None, typer.Option(metavar="ID", help="Who gets the TRIALs.")] = None,
    trials: Annotated[int | None, typer.Option(help="How many. [default: those missing]")] = None,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "tester",
    cause: Cause = None,
    as_json: Json = False,
) -> None:
    """Add the TRIALs that a short TEST lacks. For an evaluator."""
    from biorig.lab.change.amendments import top_up

    def topping_up(why: "Why") -> Awaitable["Status"]:
        return top_up(
            id_, store, test=test, setting=setting, subject=subject, trials=trials, why=why
        )

    _show(act(reason, by, role, cause, topping_up), as_json)


@app.command()
def rule(
    id_: Id,
    point: Annotated[str, typer.Argument(metavar="POINT", help="Its id, from `biorig status`.")],
    accept: Annotated[
        bool, typer.Option("--accept/--uphold", help="No harm was done; or the doubt stands.")
    ],
    reason: Reason,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "tester",
    cause: Cause = None,
    as_json: Json = False,
) -> None:
    """Accept an open point, or uphold it. For an evaluator."""
    from biorig.lab.change.amendments import rule

    status = act(
        reason,
        by,
        role,
        cause,
        lambda why: rule(id_, store, point=point, upheld=not accept, why=why),
    )
    _show(status, as_json)


@app.command()
def amend(
    file: File,
    reason: Reason,
    add: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="After an erasure: a SUBJECT who is new.")
    ] = None,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "tester",
    cause: Cause = None,
) -> None:
    """Record what was added to the files. For an evaluator."""
    from biorig.lab.change.revision import amend

    for change in act(
        reason, by, role, cause, lambda why: amend(file, store, why=why, add=add or ())
    ):
        print(f"Recorded: {change}")


@app.command()
def withdraw_consent(
    id_: Id,
    person: Annotated[str, typer.Argument(metavar="PERSON")],
    reason: Reason,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "tester",
    cause: Cause = None,
    as_json: Json = False,
) -> None:
    """Take a person out for good. Their results stay; see also `erase`."""
    from biorig.lab.change.amendments import withdraw_consent

    status = act(
        reason, by, role, cause, lambda why: withdraw_consent(id_, store, person=person, why=why)
    )
    _show(status, as_json)


@app.command()
def pause(
    id_: Id,
    reason: OptionalReason = None,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "tester",
    cause: Cause = None,
) -> None:
    """Pause a run from another terminal."""
    from biorig.lab.change.amendments import pause

    act(reason, by, role, cause, lambda why: pause(id_, store, why=why))


@app.command()
def review(
    id_: Id,
    case: Annotated[
        str | None, typer.Argument(metavar="[CASE]", help="A ticket or a transaction's id.")
    ] = None,
    ruling: Annotated[str | None, typer.Argument(metavar="[accept|reject|attack]")] = None,
    table: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="A table of rulings.")
    ] = None,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "operator",
) -> None:
    """Record an OPERATOR's ruling, or a table of them."""
    import asyncio

    from biorig.lab.change.reviews import import_rulings, review

    if table and not case:
        taken = asyncio.run(import_rulings(id_, store, file=table, by=by, role=role))
    elif case and ruling and not table:
        taken = asyncio.run(review(id_, store, case=case, ruling=ruling, by=by, role=role))
    else:
        raise BadInput("give a CASE and its ruling, or a table with --from")
    print(
        f"Recorded: {taken.ruled}. Known already: {taken.known}. "
        f"Not in the queue: {taken.unknown}. Still waiting: {taken.waiting}."
    )
