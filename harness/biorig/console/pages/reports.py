"""Reports, and checking evidence."""

from fastapi import Request, Response

from biorig.api.route import TheServer
from biorig.api.routes import reports
from biorig.api.routes.reports import Bundle
from biorig.console.rendering import render
from biorig.console.routing import EVALUATION, Framed, pages
from biorig.lab.reports.issue import MAX_NOTES
from biorig.server.auth import Right

router = pages(Right.READ)


@router.get(EVALUATION + "/report")
async def report(frame: Framed) -> Response:
    issues = await reports.list_issues(frame.caller, frame.stored)
    names_lab = bool(frame.server.config.file.lab_file)
    may_choose = frame.caller.may(Right.EVALUATE)
    notes = await reports.list_notes(frame.stored) if may_choose else []
    return await frame.render(
        "report.html", issues=issues, names_lab=names_lab, notes=notes, most_notes=MAX_NOTES
    )


@router.post(EVALUATION + "/report/audit")
async def verify_journal(frame: Framed) -> Response:
    audit = await reports.verify(frame.server, frame.stored)
    return await render(frame.request, "parts/audit.html", audit=audit)


@router.get("/evidence")
async def evidence(request: Request, server: TheServer) -> Response:
    return await render(request, "evidence.html", key=await reports.get_signing_key(server))


@router.post("/evidence")
async def verify_bundle(request: Request, server: TheServer, body: Bundle) -> Response:
    audit, key = await reports.verify_bundle(server, body), await reports.get_signing_key(server)
    whose = {body.fingerprint: "the key that you gave", key.fingerprint: "this lab's key"}
    return await render(request, "parts/audit.html", audit=audit, whose=whose)
