"""Making an evaluation from a table of ATTEMPTs."""

from asyncio import to_thread
from typing import Annotated

from fastapi import Response
from pydantic import Field

from biorig.api.bodies import Key, Upload
from biorig.api.downloads import MEDIA
from biorig.api.route import Routes, TheServer, Who
from biorig.api.routes.evaluations import Definition
from biorig.files.attempts.layout import Layout
from biorig.lab.importing.table import Reading
from biorig.method.status import Status
from biorig.server import importing
from biorig.server.auth import Right

routes = Routes("imports")


class NewImport(Definition):
    table: Annotated[Upload, Field(description="CSV or xlsx, with a row for each ATTEMPT.")]
    layout: Layout = Field(default_factory=Layout)
    bench: Annotated[Key | None, Field(description="Only for its matcher and corpora.")] = None

    @property
    def sent(self) -> importing.SentTable:
        layout = self.layout.model_dump(mode="json")
        return importing.SentTable(self.documents, self.table.data, layout, self.bench)


@routes("POST /imports/sheets", Right.TEST, media=(MEDIA[".csv"],))
async def blank_sheet(server: TheServer, body: Definition) -> Response:
    """A table of the planned ATTEMPTs, to fill in and to import."""
    text = await to_thread(importing.blank_sheet, server, body.documents)
    return Response(text, media_type=MEDIA[".csv"])


@routes("POST /imports/readings", Right.TEST)
async def read_table(server: TheServer, caller: Who, body: NewImport) -> Reading:
    """How the table would be read, and which rows would be refused. It stores nothing."""
    return await to_thread(importing.read_table, server, body.sent, caller.actor)


@routes("POST /imports", Right.TEST, 201)
async def import_table(server: TheServer, caller: Who, body: NewImport) -> Status:
    """Stores all the table's rows or none, and judges them."""
    return await importing.import_table(server, body.sent, caller.actor)
