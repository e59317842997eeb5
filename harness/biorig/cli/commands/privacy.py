"""The commands for people's data, and for backups."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import biorig
from biorig.cli import exit_codes
from biorig.cli.options import (
    ByFile,
    ById,
    Json,
    TheLab,
    WithOptionalReason,
    WithReason,
    argument,
    command,
    option,
)
from biorig.lab.core.output import plain

if TYPE_CHECKING:
    from biorig.lab.privacy.erasure import Erasure
    from biorig.lab.privacy.strike import Striking

app = typer.Typer()

Person = Annotated[str, argument("PERSON", "Their id or person in the crew table.")]
Keys = Annotated[
    Path, option("FILE", "The file for the keys to people's data. Keep it apart from the backups.")
]


@command(app)
def export(
    evaluation: ById, person: Person, out: Annotated[Path, option("DIR", "Where the files go.")]
) -> None:
    """Write out all that an evaluation holds about one person."""
    print(*evaluation.export_person(person, out), sep="\n")


@command(app)
def erase(evaluation: ByFile, person: Person, why: WithReason, as_json: Json = False) -> None:
    """Erase a person, from the TOE too. Their results stay, under a pseudonym."""
    from biorig.cli.output import json, lists, progress

    done = progress.sit(lambda control: evaluation.erase(person, why, control=control))
    if as_json:
        json.print_json(done)
    else:
        print(f"Erased. Their results stay under: {', '.join(done.pseudonyms)}")
        _list("Deleted", done.deleted_files)
        _list_the_rest(done)
        lists.notes_that_stay(done.notes)
    raise typer.Exit(exit_codes.CANNOT_WORK if done.failed else exit_codes.OK)


@command(app)
def strike(
    evaluation: ById,
    seqs: Annotated[
        list[int], argument("SEQ...", "The events' sequence numbers, from `biorig log`.")
    ],
    why: WithOptionalReason,
    as_json: Json = False,
) -> None:
    """Delete the notes of some events for good. For an evaluator."""
    import asyncio

    from biorig.cli.output import json

    done = asyncio.run(evaluation.submit(biorig.Strike(seqs), why))
    if as_json:
        json.print_json(done)
    else:
        print(f"Struck out, by their event: {', '.join(map(str, done.notes))}")
        _list_the_rest(done)
    raise typer.Exit(exit_codes.CANNOT_WORK if done.failed else exit_codes.OK)


def _list_the_rest(done: "Erasure | Striking") -> None:
    _list("NOT REACHED", done.failed)
    _list("Left for the lab to do", done.beyond_reach)


def _list(heading: str, items: list[str]) -> None:
    for item in items:
        print(f"{heading}: {plain(item)}")


@command(app)
def backup(
    lab: TheLab, out: Annotated[Path, option("FILE", "The backup: a new file.")], keys: Keys
) -> None:
    """Copy the store, also during a run, and check the copy."""
    print(f"Evaluations in {out}: {lab.backup(out, keys=keys)}. Their keys are in {keys}.")


@command(app)
def restore(
    lab: TheLab, file: Annotated[Path, argument("BACKUP")], keys: Keys, why: WithReason
) -> None:
    """Make a new store from a backup. For an evaluator."""
    print(f"Evaluations restored: {lab.restore(file, why, keys=keys)}.")
    print(f"Record again any withdrawal or erasure since the backup that did not reach {keys}.")
    print("No backup has the signing key. To keep the lab's, give it to `signing-key --use`.")
