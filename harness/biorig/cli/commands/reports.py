"""The commands that hand results over, sign them and check them."""

import dataclasses
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import biorig
from biorig.cli import exit_codes
from biorig.cli.commands.pictures import PICTURE
from biorig.cli.options import (
    ById,
    Json,
    Store,
    TheLab,
    WithReason,
    argument,
    command,
    flag,
    option,
)
from biorig.errors import BadInput, UnsoundJournal
from biorig.lab import DEFAULT_STORE

app = typer.Typer()

Out = Annotated[Path, option("DIR", "Where the report goes.")]
_LAB = option("FILE", "The lab's name, logo and own text, as TOML.")


@command(app)
def attempts(
    evaluation: ById,
    form: Annotated[
        Literal["text", "jsonl", "csv", "xlsx"] | None,
        typer.Option("--format", case_sensitive=False, help="[default: text on a terminal; jsonl]"),
    ] = None,
    out: Annotated[Path | None, option("FILE", "A new file, in place of printing.")] = None,
) -> None:
    """Print every ATTEMPT."""
    on_a_terminal = not out and sys.stdout.isatty()
    if form == "xlsx" and on_a_terminal:
        raise BadInput("a workbook is not for the terminal; give --out attempts.xlsx")
    evaluation.export_attempts(
        out or sys.stdout.buffer, form or ("text" if on_a_terminal else "jsonl")
    )


@command(app)
def rates(evaluation: ById, as_json: Json = False) -> None:
    """Show each rate with its interval, by group too, and transaction times."""
    from biorig.cli.output import reports

    reports.rates(evaluation.rates(), as_json)


@command(app)
def report(
    evaluation: ById,
    out: Out,
    lab: Annotated[Path | None, _LAB] = None,
    issue: Annotated[int | None, option("N", "Copy this issued report, and make no draft.")] = None,
) -> None:
    """Write a draft report as PDF, HTML and JSON, with its letter and evidence.zip."""
    from biorig.cli.output import jobs
    from biorig.lab.reports import draft

    if issue is None:
        evaluation.report(out, lab_file=lab)
        jobs.tell_of_others(evaluation.others(lab_file=lab))
        return print(*(out / name for name in draft.NAMES), sep="\n")
    if lab:
        raise BadInput("an issued report cannot change; remove --lab, or use `biorig authorise`")
    files = evaluation.export_issue(issue, out)
    if not any(file.suffix == ".html" for file in files):
        print(
            "A picture or note in its PDF and HTML page was deleted. Reissue it.", file=sys.stderr
        )
    return print(*files, sep="\n")


@command(app)
def notes(evaluation: ById, as_json: Json = False) -> None:
    """List the notes, from which an evaluator chooses those that a report prints."""
    from biorig.cli.output import reports

    reports.notes(evaluation.notes(), as_json)


@command(app)
def authorise(
    evaluation: ById,
    out: Out,
    lab: Annotated[Path, _LAB],
    why: WithReason,
    picture: Annotated[list[str] | None, PICTURE] = None,
    note: Annotated[
        list[int] | None, option("SEQ", "Print this event's note. `biorig notes` lists them.")
    ] = None,
    print_reason: Annotated[
        bool, flag("--print-reason", "Print your --reason, which is a note too.")
    ] = False,
    confirm: Annotated[
        list[str] | None,
        option(
            "ID", "This evaluation of the TOE is another customer's. `biorig others` lists them."
        ),
    ] = None,
    seen: Annotated[
        int | None,
        option("SEQ", "Refuse if there are more events than the draft that you read had."),
    ] = None,
) -> None:
    """Issue the report, in place of any earlier one, and keep it. For an evaluator."""
    from biorig.cli.output import jobs, reports

    jobs.tell_of_others(evaluation.others(lab_file=lab))
    issue = evaluation.authorise(
        dataclasses.replace(why, seen=seen),
        lab_file=lab,
        pictures=[*map(biorig.Excerpt.parse, picture or ())],
        notes=note or (),
        print_reason=print_reason,
        confirm=confirm or (),
    )
    reports.authorised(issue, evaluation.notes())
    print(*evaluation.export_issue(issue.number, out), sep="\n")


@command(app)
def issued(evaluation: ById, as_json: Json = False) -> None:
    """List the reports that were issued."""
    from biorig.cli.output import reports

    reports.issues(evaluation.issues(), as_json)


@command(app)
def verify(
    what: Annotated[str, argument("ID|FILE", "An evaluation's id, evidence.zip or report.zip.")],
    key: Annotated[
        str | None, option("KEY", "The signer's fingerprint or public key file.", "--key")
    ] = None,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """Check a journal or an evidence bundle, and derive the verdicts again."""
    from biorig.cli.output import reports, status
    from biorig.lab.reports.verify import Audit

    is_of_a_report = what.lower().endswith((".pdf", ".html", ".json")) and Path(what).is_file()
    if key is not None or what.lower().endswith(".zip") or is_of_a_report:
        found = biorig.Lab.verify_bundle(what, key)
    else:
        with biorig.Lab(store) as lab:
            try:
                found = lab[what].verify()
            except UnsoundJournal as problem:  # the store is too damaged to find it in
                found = Audit(what, False, str(problem))
    status.audit(found, as_json)
    if found.signer and not as_json:
        reports.bundle(found, is_known=key is not None)
    raise typer.Exit(exit_codes.of_audit(found.sound, found.problem))


@command(app)
def signing_key(
    lab: TheLab,
    save: Annotated[Path | None, option("FILE", "Write the private key, for safe keeping.")] = None,
    use: Annotated[Path | None, option("FILE", "Sign with this private key from now on.")] = None,
    replace: Annotated[bool, flag("--replace", "Sign with a new key from now on.")] = False,
) -> None:
    """Print the public key that evidence is signed with, and its fingerprint."""
    key = lab.signing_key
    if replace and (save or use):
        raise BadInput("give --replace alone, and --save before it for the old key or after it")
    if save:
        key.save(save)
    if use:
        key.use(use)
    if replace:
        print(
            f"Replaced the key {key.replace()}. Bundles that were handed out stay signed "
            "with it. Give the new one to those who check your evidence, and save it with --save.",
            file=sys.stderr,
        )
    pem, fingerprint = key.public()
    print(pem, end="")
    print(f"Fingerprint: {fingerprint}", file=sys.stderr)
