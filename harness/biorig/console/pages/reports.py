"""Reports, and checking evidence."""

from asyncio import to_thread
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response

from biorig.api.route import MAX_SEQ, TheServer
from biorig.api.routes import reports
from biorig.console.rendering import render
from biorig.console.routing import EVALUATION, Frame, Framed, needs, pages
from biorig.errors import BadInput, UnsoundJournal
from biorig.files.mobile import MOBILE, MobileTable
from biorig.lab.core.descriptions import described, job_of
from biorig.lab.core.status import not_passed
from biorig.lab.read.attempt_filter import Filter
from biorig.lab.read.illustrations import Album, album
from biorig.lab.reports import issue, picture_choices, pictures
from biorig.lab.reports.basis import Sources
from biorig.method.verdict.trial_results import Standing
from biorig.server import authorising
from biorig.server.auth import Right
from biorig.server.evidence import MAX_UPLOAD_BYTES

router = pages(Right.READ)


@router.get(EVALUATION + "/report")
async def report(frame: Framed) -> Response:
    return await frame.render("report.html", **await to_thread(_of_the_report, frame))


def _of_the_report(frame: Frame) -> dict[str, Any]:
    server, caller, stored = frame.server, frame.caller, frame.stored
    try:
        sources = Sources.read(stored, server.config.lab_file)
    except BadInput:
        sources = None  # its words name the server's files
    shown = {
        "issues": issue.issues(stored, caller.sees_crew),
        "printings": issue.printings(stored),
        "printed": reports.PRINTED,
        "sources": sources,
        "job": job_of(stored.new_journal()),
        "mobile": described(stored.new_journal(), MOBILE),
        "mobile_keys": MobileTable.model_fields,
        "prospect": None,
        "album": (found := _album(frame) if frame.needs or caller.may(Right.EVALUATE) else None),
    }
    if not caller.may(Right.EVALUATE):
        return shown
    notes, earlier_notes = issue.latest_notes(stored)
    prospect = sources and authorising.prospect(server, stored, caller.name, frame.status, sources)
    listed = sources.others if sources else {}
    return shown | {
        "prospect": prospect,
        "as_reported": replace(frame.status, other_evaluations=not_passed(listed)),
        "notes": notes,
        "earlier_notes": earlier_notes,
        "has_pictures": picture_choices.has_pictures(stored) or (found and found.of_the_crew),
        "most_pictures": pictures.MAX_PICTURES,
        "standings": Standing,
    }


def _album(frame: Frame) -> Album | None:
    try:
        return album(frame.stored, frame.caller.sees_crew)
    except UnsoundJournal:
        return None  # the page must still offer to verify


@router.get(EVALUATION + "/report/pictures", dependencies=needs(Right.EVALUATE))
async def pictures_to_choose(
    frame: Framed,
    test: str = "",
    subject: str = "",
    standing: Standing | Literal[""] = "",
    before: Annotated[int | None, Query(ge=1, le=MAX_SEQ)] = None,
) -> Response:
    wanted = Filter(test=test or None, find=subject.strip() or None, standing=standing or None)
    choices, more = await to_thread(picture_choices.choices, frame.stored, wanted, before)
    own = [] if wanted != Filter() else (await to_thread(album, frame.stored)).of_the_crew
    return await frame.render("report_pictures.html", own=own, choices=choices, more=more)


@router.post(EVALUATION + "/report/audit")
async def verify_journal(frame: Framed) -> Response:
    audit = await reports.verify(frame.server, frame.stored)
    return await render(frame.request, "parts/audit.html", audit=audit)


@router.get("/evidence")
async def evidence(request: Request, server: TheServer) -> Response:
    key = await reports.get_signing_key(server)
    return await render(request, "evidence.html", key=key, most_bytes=MAX_UPLOAD_BYTES)


@router.post("/evidence")
async def verify_file(request: Request, server: TheServer, fingerprint: str = "") -> Response:
    audit = await reports.verify_file(server, request, fingerprint)
    return await render(request, "parts/audit.html", audit=audit)
