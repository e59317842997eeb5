"""Importing a table of ATTEMPTs."""

from base64 import b64encode

from fastapi import Request, Response
from pydantic import ConfigDict

from biorig.api.route import TheServer, Who
from biorig.api.routes import catalogue, imports
from biorig.api.routes.evaluations import Definition
from biorig.api.routes.imports import NewImport
from biorig.console.rendering import render
from biorig.console.routing import pages
from biorig.files.attempts.layout import Column
from biorig.method.job import Job
from biorig.method.verdict import provenance
from biorig.method.vocabulary import Level
from biorig.server.auth import Right

router = pages(Right.TEST)


@router.get("/import")
async def new_import(request: Request, server: TheServer) -> Response:
    return await render(
        request,
        "import.html",
        profiles=await catalogue.list_profiles(server),
        levels=Level,
        benches=server.bench_states(),
        job=Job(),
    )


@router.post("/import")
async def read_table(request: Request, server: TheServer, caller: Who, body: NewImport) -> Response:
    """Shows the headers and words that were found, each with a choice of what it means."""
    reading = await imports.read_table(server, caller, body)
    return await render(
        request,
        "parts/import_reading.html",
        reading=reading,
        layout=body.layout,
        columns=Column,
        missing=provenance.missing_in_words(reading.missing),
    )


class _Form(Definition):
    model_config = ConfigDict(extra="ignore")  # the rest of the form is about a table


@router.post("/import/sheet")
async def blank_sheet(request: Request, server: TheServer, body: _Form) -> Response:
    data = b64encode((await imports.blank_sheet(server, body)).body).decode()
    return await render(request, "parts/import_sheet.html", id=body.id, data=data)
