"""The commands that hand results over, and check them."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from biorig.cli import exit_codes
from biorig.cli.options import By, Cause, Id, Json, Reason, Role, Store
from biorig.errors import BadInput
from biorig.lab import DEFAULT_STORE

app = typer.Typer()

Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")]
_LAB = typer.Option(metavar="FILE", help="The lab's name, logo and own text, as TOML.")


@app.command()
def attempts(
    id_: Id,
    store: Store = DEFAULT_STORE,
    form: Annotated[
        Literal["text", "jsonl", "csv", "xlsx"] | None,
        typer.Option("--format", case_sensitive=False, help="[default: text on a terminal; jsonl]"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file, in place of printing.")
    ] = None,
) -> None:
    """Print every ATTEMPT."""
    from biorig.cli.output import json, lists
    from biorig.lab.core import reasons
    from biorig.lab.read import exports, spreadsheets

    on_a_terminal = not out and sys.stdout.isatty()
    if form == "xlsx" and on_a_terminal:
        raise BadInput("a workbook is not for the terminal; give --out attempts.xlsx")
    writers = {
        "text": lists.attempts,
        "csv": spreadsheets.write_csv,
        "xlsx": spreadsheets.write_xlsx,
    }
    form = form or ("text" if on_a_terminal else "jsonl")
    write = writers.get(form, json.write_json_lines)
    made = exports.Export.now(reasons.reader(), form, out or json.redirected_to())
    with json.opened(out) as file:
        write(exports.attempts(id_, store, export=made), file)


@app.command()
def rates(id_: Id, store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """Show each rate with its interval, by group too, and transaction times."""
    from biorig.cli.output import reports
    from biorig.lab.read.rates import rates

    reports.rates(rates(id_, store), as_json)


@app.command()
def report(
    id_: Id,
    out: Out,
    lab: Annotated[Path | None, _LAB] = None,
    issue: Annotated[
        int | None, typer.Option(metavar="N", help="Copy this issued report, and make no draft.")
    ] = None,
    store: Store = DEFAULT_STORE,
) -> None:
    """Write a draft as report.pdf, report.html and report.json, with evidence.zip."""
    from biorig.lab.reports import draft
    from biorig.lab.reports import issue as issuing

    if issue is None:
        draft.report(id_, store, out=out, lab_file=lab)
        return print(*(out / name for name in draft.NAMES), sep="\n")
    if lab:
        raise BadInput("an issued report cannot change; remove --lab, or use `biorig authorise`")
    files = issuing.hand_out(id_, store, number=issue, out=out)
    if len(files) < len(draft.NAMES):
        print(
            "Its PDF and page had a picture or a note that is deleted. Reissue it.", file=sys.stderr
        )
    return print(*files, sep="\n")


@app.command()
def notes(id_: Id, store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """List the notes, from which an evaluator chooses those that a report prints."""
    from biorig.cli.output import reports
    from biorig.lab.reports import issue as issuing

    reports.notes(issuing.printable(id_, store), as_json)


@app.command()
def authorise(
    id_: Id,
    out: Out,
    lab: Annotated[Path, _LAB],
    reason: Reason,
    picture: Annotated[
        list[int] | None, typer.Option(metavar="SEQ", help="Show this ATTEMPT's pictures.")
    ] = None,
    note: Annotated[
        list[int] | None,
        typer.Option(metavar="SEQ", help="Print this event's note. `biorig notes` lists them."),
    ] = None,
    print_reason: Annotated[
        bool, typer.Option("--print-reason", help="Print your --reason, which is a note too.")
    ] = False,
    store: Store = DEFAULT_STORE,
    by: By = None,
    role: Role = "tester",
    cause: Cause = None,
) -> None:
    """Issue the report, in place of any earlier one, and keep it. For an evaluator."""
    import asyncio

    from biorig.cli.output import reports
    from biorig.lab.change.amendments import Why
    from biorig.lab.reports import issue as issuing

    issue = asyncio.run(
        issuing.authorise(
            id_,
            store,
            why=Why(reason, by, role, cause),
            lab_file=lab,
            pictures=picture or (),
            notes=note or (),
            print_reason=print_reason,
        )
    )
    reports.authorised(issue, issuing.printable(id_, store))
    print(*issuing.hand_out(id_, store, number=issue.number, out=out), sep="\n")


@app.command()
def issued(id_: Id, store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """List the reports that were issued."""
    from biorig.cli.output import reports
    from biorig.lab.reports.issue import issues

    reports.issues(issues(id_, store), as_json)


@app.command()
def verify(
    what: Annotated[
        str, typer.Argument(metavar="ID|FILE", help="An evaluation's id, or evidence.zip.")
    ],
    key: Annotated[
        str | None,
        typer.Option("--key", metavar="KEY", help="The signer's fingerprint or public key file."),
    ] = None,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """Check a journal or an evidence bundle, and derive the verdicts again."""
    from biorig.cli.output import reports, status
    from biorig.lab.reports import verify as audit
    from biorig.lab.reports import verify as evidence

    if key is not None or what.lower().endswith(".zip"):
        found = evidence.verify_bundle(what, key)
    else:
        found = audit.verify(what, store)
    status.audit(found, as_json)
    if found.signer and not as_json:
        reports.bundle(found, is_known=key is not None)
    raise typer.Exit(exit_codes.of_audit(found.sound, found.problem))
