"""The commands for results that were kept in a table."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import biorig
from biorig.cli import exit_codes
from biorig.cli.options import By, File, Json, Role, TheLab, argument, command, flag, option
from biorig.errors import BadInput

app = typer.Typer()


@command(app, "import")
def import_table(
    lab: TheLab,
    file: File,
    table: Annotated[Path, argument("TABLE", "CSV or xlsx, with a row for each ATTEMPT.")],
    as_json: Json = False,
    column: Annotated[
        list[str] | None,
        option("NAME=HEADER", "The header that gives a column, such as subject=Volunteer."),
    ] = None,
    ignore: Annotated[
        list[str] | None, option("HEADER", "A header that is not to be read.")
    ] = None,
    constant: Annotated[
        list[str] | None, option("NAME=VALUE", "For a column that it lacks, such as test=normal.")
    ] = None,
    word: Annotated[
        list[str] | None,
        option("[NAME:]WORD=MEANING", "What a word means, such as 1=MATCH or role:E=enrolment."),
    ] = None,
    zone: Annotated[str | None, option("ZONE", "Of its times, such as Europe/Berlin.")] = None,
    dates: Annotated[str | None, option("ORDER", "day-first, month-first or year-first.")] = None,
    decimal: Annotated[str | None, option("MARK", "point or comma.")] = None,
    sheet: Annotated[str | None, option("NAME", "The sheet of a workbook.")] = None,
    higher: Annotated[
        str | None, option("FOR", "What a higher PAD score means: bona_fide or attack.")
    ] = None,
    threshold: Annotated[float | None, option("SCORE", "The TOE's, for its PAD scores.")] = None,
    dry_run: Annotated[
        bool, flag("--dry-run", "Say how it would be read, and store nothing.")
    ] = False,
    by: By = None,
    role: Role = "tester",
) -> None:
    """Make an evaluation from a table of ATTEMPTs, and judge it."""
    from biorig.cli.output import importing, progress
    from biorig.cli.output import status as show

    layout: dict[str, Any] = {
        "columns": _columns(column or []),
        "ignore": ignore or [],
        "constants": dict(_pair(each, "constants") for each in constant or ()),
        "words": _words(word or []),
        "zone": zone,
        "dates": dates,
        "decimal": decimal,
        "sheet": sheet,
        "higher": higher,
        "threshold": threshold,
    }
    if dry_run:
        reading = lab.read_table(file, table, layout)
        importing.dry_run(reading, as_json)
        raise typer.Exit(exit_codes.BAD_INPUT if reading.refusals else exit_codes.OK)
    with progress.listening() as listener:
        hooks: dict[str, Any] = {"listener": listener, "on_reading": importing.how_it_was_read}
        status = progress.sit(
            lambda control: lab.import_table(
                file, table, layout, by=by, role=role, control=control, **hooks
            )
        )
    show.status(status, as_json)
    show.what_next(status)
    raise typer.Exit(exit_codes.of_run(status.state, status.verdict))


@command(app)
def sheet(file: File) -> None:
    """Print a blank table of the planned ATTEMPTs, for a bench with no computer."""
    sys.stdout.buffer.write(biorig.Lab.blank_sheet(file).encode())


def _pair(text: str, field: str) -> tuple[str, str]:
    name, is_pair, value = text.partition("=")
    if not is_pair:
        raise BadInput(f"{text!r} has no equals sign; write it as the help shows", field=field)
    return name.strip().lower(), value


def _columns(given: list[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for name, header in (_pair(each, "columns") for each in given):
        columns.setdefault(name, []).append(header)
    return columns


def _words(given: list[str]) -> dict[str, dict[str, str]]:
    words: dict[str, dict[str, str]] = {}
    for text, meaning in (_pair(each, "words") for each in given):
        name, word = text.split(":", 1) if ":" in text else ("outcome", text)
        words.setdefault(name, {})[word] = meaning
    return words
