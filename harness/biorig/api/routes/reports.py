"""Rates, reports and audits. Each is worked out in another process."""

import pathlib
from asyncio import to_thread
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Annotated, Literal, get_args

from fastapi import Path, Query, Request, Response
from pydantic import Field
from starlette.requests import ClientDisconnect

from biorig.api.bodies import Body, Flag, Name, Names, Reasoned, Seq, Upload
from biorig.api.downloads import MEDIA, download, download_large
from biorig.api.route import MAX_SEQ, Routes, Stored, TheServer, Who
from biorig.api.routes.illustrations import ChosenPicture
from biorig.errors import BadInput, NotFound
from biorig.lab.core.notes import KeptNote
from biorig.lab.read import rates, score_export
from biorig.lab.read.score_export import Form
from biorig.lab.reports import issue, signing_key
from biorig.lab.reports.issue import Issue
from biorig.lab.reports.verify import Audit
from biorig.lab.reports.verify import verify as verify_journal
from biorig.report.data.model import Baseline
from biorig.report.data.rate_summary import Rates
from biorig.report.evidence.bundle import JSON
from biorig.server import authorising, evidence, reports
from biorig.server.auth import Right

routes = Routes("reports")

File = Annotated[
    Literal["report.pdf", "report.html", "report.json", "letter.pdf", "evidence.zip", "report.zip"],
    Path(description="report.zip holds all the others."),
]

_OF_REPORTS = tuple(MEDIA[suffix] for suffix in (".pdf", ".html", ".json", ".zip"))
_OF_SCORES = tuple(MEDIA[f".{form}"] for form in get_args(Form))
PRINTED = "report.pdf", "report.html", "report.zip"  # those that hold pictures and notes
BASIS = "Biorig-Basis"
_FINGERPRINT = "The signer's, in any case. Spaces and colons do not count."


class Authorisation(Reasoned):
    pictures: Annotated[
        list[Seq | ChosenPicture],
        Field(max_length=2_000, description="Of ATTEMPTs, or the lab's that show a crew member."),
    ] = []
    notes: Annotated[
        list[Seq],
        Field(max_length=1_000, description="The seqs of the events whose notes are printed."),
    ] = []
    print_reason: Annotated[Flag, Field(description="Whether `reason` is printed too.")] = False
    confirm: Annotated[
        Names, Field(description="The ids of the TOE's evaluations that are other customers'.")
    ] = []
    basis: Annotated[
        Name | None,
        Field(description=f"The {BASIS} header of the draft. It is refused if that is outdated."),
    ] = None


class Bundle(Body):
    bundle: Upload
    fingerprint: Annotated[str | None, Field(max_length=500, description=_FINGERPRINT)] = None


@dataclass(frozen=True)
class SigningKey:
    pem: str
    fingerprint: str


async def _one_of(files: Mapping[str, bytes], name: str, *of: str) -> Response:
    if name == "report.zip":
        return download(name, await to_thread(reports.zipped, files), *of)
    if name == "letter.pdf" and name not in files:
        raise NotFound("that issue was made without a letter; issue the report again")
    if name not in files:
        raise NotFound(f"{name} had a picture or a note that is deleted; issue the report again")
    return download(name, files[name], *of)


@routes("GET /evaluations/{id}/metrics", Right.READ)
async def get_metrics(server: TheServer, stored: Stored) -> Rates:
    """Every rate with its counts and interval, as `biorig rates --json` gives them."""
    return await server.workers.run_on(rates.rates, stored)


@routes("GET /evaluations/{id}/plots", Right.READ)
async def get_plots(server: TheServer, stored: Stored) -> dict[str, str]:
    """As SVG, by title. There are none if the TOE gives no scores."""
    plots = await server.workers.run_on(rates.plots, stored)
    return {title: svg.decode() for title, svg in plots.items()}


@routes("GET /evaluations/{id}/baseline", Right.READ)
async def get_baseline(server: TheServer, stored: Stored) -> Baseline | None:
    """How each rate has changed since the evaluation that it names as its baseline, if any."""
    return await server.workers.run_on(rates.baseline, stored)


@routes("GET /evaluations/{id}/table/{form}", Right.TEST, media=(MEDIA[".csv"], MEDIA[".xlsx"]))
async def get_attempts_table(
    server: TheServer, caller: Who, stored: Stored, form: Literal["csv", "xlsx"]
) -> Response:
    """Every ATTEMPT, with crew ids."""
    table = await server.workers.run_on(reports.attempts_table, stored, form, caller.name)
    return download(f"attempts.{form}", table, stored.id)


@routes("GET /evaluations/{id}/scores/{form}", Right.TEST, media=_OF_SCORES)
async def get_scores(
    server: TheServer,
    stored: Stored,
    form: Form,
    test: Annotated[str, Query(description="A technology TEST.")],
) -> Response:
    """Its scores, as `biorig export-scores` writes them, with each person's groups."""
    name = f"scores.{form}"
    with TemporaryDirectory() as folder:
        file = pathlib.Path(folder, name)
        await server.workers.run_on(score_export.export_scores, stored, test, file)
        return download_large(name, await to_thread(file.open, "rb"), stored.id, test)


@routes("GET /evaluations/{id}/report/{file}", Right.READ, media=_OF_REPORTS)
async def get_draft(server: TheServer, caller: Who, stored: Stored, file: File) -> Response:
    """A draft, of the journal as it stands."""
    draft = await server.drafts.get(stored, await server.status(stored.id, caller))
    # With the time, since the files of two makings do not verify together.
    response = await _one_of(draft.files, file, stored.id, f"draft-{draft.seq}-{draft.at:%H%M%S}")
    response.headers[BASIS] = draft.basis
    if file != "evidence.zip" and caller.may(Right.EVALUATE):
        server.drafts.note_reading(stored.id, caller.name, draft)
    return response


@routes("GET /evaluations/{id}/notes", Right.TEST)
async def list_notes(stored: Stored) -> list[KeptNote]:
    """The notes, from which an evaluator chooses those that a report prints."""
    return await to_thread(issue.printable, stored)


@routes("POST /evaluations/{id}/issues", Right.EVALUATE, 201)
async def authorise(server: TheServer, caller: Who, stored: Stored, body: Authorisation) -> Issue:
    """Issues the report, in place of the one before. Any event after `seen` refuses it."""
    chosen = body.model_dump(include={"notes", "print_reason", "basis", "confirm"})
    chosen["pictures"] = [p if isinstance(p, int) else p.excerpt for p in body.pictures]
    return await authorising.authorise(server, stored, body.why(caller), **chosen)


@routes("GET /evaluations/{id}/issues", Right.READ)
async def list_issues(caller: Who, stored: Stored) -> list[Issue]:
    return await to_thread(issue.issues, stored, caller.sees_crew)


@routes("GET /evaluations/{id}/issues/{number}/{file}", Right.READ, media=_OF_REPORTS)
async def get_issued(
    server: TheServer,
    caller: Who,
    stored: Stored,
    number: Annotated[int, Path(ge=1, le=MAX_SEQ)],
    file: File,
) -> Response:
    """An issued report. If it shows people, its PDF and page are for evaluators only."""
    files = await server.workers.run_on(issue.issued, stored, number)
    people = await to_thread(issue.people_in, stored, files[JSON]) if file in PRINTED else []
    if people:
        caller.require(Right.EVALUATE)
    return await _one_of(files, file, stored.id, f"issue-{number}")


@routes("GET /evaluations/{id}/audit", Right.READ)
async def verify(server: TheServer, stored: Stored) -> Audit:
    """Checks the journal's chain, and derives the verdicts again."""
    return await server.workers.run_on(verify_journal, stored)


@routes("POST /audits", Right.READ)
async def verify_bundle(server: TheServer, body: Bundle) -> Audit:
    """Checks any lab's evidence.zip or report.zip, or one file of a report that this lab issued."""

    async def content() -> AsyncIterator[bytes]:
        yield body.bundle.data

    return await evidence.check(server, content(), body.fingerprint)


@routes("POST /audits/file", Right.READ)
async def verify_file(
    server: TheServer,
    request: Request,
    fingerprint: Annotated[str | None, Query(description=_FINGERPRINT)] = None,
) -> Audit:
    """As `POST /audits`, but the body is the file itself, of up to 256 MiB."""
    try:
        return await evidence.check(server, request.stream(), fingerprint)
    except ClientDisconnect:
        raise BadInput("did not arrive whole", field="bundle") from None


@routes("GET /signing-key", Right.READ)
async def get_signing_key(server: TheServer) -> SigningKey:
    """The public key by which this lab's evidence is checked."""
    return SigningKey(*await to_thread(signing_key.public_key, server.store))
