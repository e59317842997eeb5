"""The commands for people's data, and for backups."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biorig.cli import exit_codes
from biorig.cli.options import By, Cause, File, Id, Json, OptionalReason, Reason, Role, Store
from biorig.cli.output.text import plain
from biorig.lab import DEFAULT_STORE

if TYPE_CHECKING:
    from biorig.lab.privacy.erasure import Erasure
    from biorig.lab.privacy.strike import Striking

app = typer.Typer()

Person = Annotated[
    str, typer.Argument(metavar="PERSON", help="Their id or person in the crew table.")
]
Keys = Annotated[Path, typer.Option(metavar="FILE", help="The key file, kept apart from backups.")]


@app.command()
def export(
    id_: Id,
    person: Person,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the files go.")],
    store: Store = DEFAULT_STORE,
) -> None:
    """Write out all that an evaluation holds about one person."""
    from biorig.lab.privacy.erasure import export

    print(*export(id_, store, person=person, out=out), sep="\n")


@app.command()
def erase(
    file: File,
    person: Person,
    reason: Reason,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "tester",
    cause: Cause = None,
    as_json: Json = False,
) -> None:
    """Erase a person, from the TOE too. Their results stay, under a pseudonym."""
    from biorig.cli.output import json, lists, progress
    from biorig.lab.change.amendments import Why
    from biorig.lab.privacy.erasure import erase

    why = Why(reason, by, role, cause)
    done = progress.sit(lambda control: erase(file, store, person=person, why=why, control=control))
    if as_json:
        json.as_json(done)
    else:
        print(f"Erased. Their results stay under: {', '.join(done.pseudonyms)}")
        _list("Deleted", done.deleted_files)
        _list_the_rest(done)
        lists.notes_that_stay(done.notes)
    raise typer.Exit(exit_codes.CANNOT_WORK if done.failed else exit_codes.OK)


@app.command()
def strike(
    id_: Id,
    seqs: Annotated[
        list[int], typer.Argument(metavar="SEQ...", help="Of the events, from `biorig log`.")
    ],
    reason: OptionalReason = None,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "tester",
    cause: Cause = None,
    as_json: Json = False,
) -> None:
    """Delete the notes of some events for good. For an evaluator."""
    import asyncio

    from biorig.cli.output import json
    from biorig.lab.change.amendments import Why
    from biorig.lab.privacy.strike import strike

    done = asyncio.run(strike(id_, store, seqs=seqs, why=Why(reason, by, role, cause)))
    if as_json:
        json.as_json(done)
    else:
        print(f"Struck out, by their event: {', '.join(map(str, done.notes))}")
        _list_the_rest(done)
    raise typer.Exit(exit_codes.CANNOT_WORK if done.failed else exit_codes.OK)


def _list_the_rest(done: "Erasure | Striking") -> None:
    _list("NOT REACHED", done.failed)
    _list("For the lab to see to", done.beyond_reach)


def _list(heading: str, items: list[str]) -> None:
    for item in items:
        print(f"{heading}: {plain(item)}")


@app.command()
def backup(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The backup: a new file.")],
    keys: Keys,
    store: Store = DEFAULT_STORE,
) -> None:
    """Copy the store, also during a run, and check the copy."""
    from biorig.lab.backup import backup

    print(f"Evaluations in {out}: {backup(store, out=out, keys=keys)}. Their keys are in {keys}.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="BACKUP")],
    keys: Keys,
    reason: Reason,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "tester",
    cause: Cause = None,
) -> None:
    """Make a new store from a backup. For an evaluator."""
    import asyncio

    from biorig.lab.backup import restore
    from biorig.lab.change.amendments import Why

    count = asyncio.run(restore(file, store, keys=keys, why=Why(reason, by, role, cause)))
    print(f"Evaluations restored: {count}.")
    print(f"Record again any withdrawal or erasure since the backup that did not reach {keys}.")
    print("No backup has the signing key. To keep the lab's, give it to `signing-key --use`.")
