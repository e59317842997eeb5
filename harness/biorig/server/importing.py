"""Importing an uploaded table of ATTEMPTs."""

from asyncio import to_thread
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from biorig.lab.importing import blank_sheet as sheets
from biorig.lab.importing import importing
from biorig.lab.importing.table import Reading
from biorig.method.events import Actor
from biorig.method.status import Status
from biorig.server.documents import Documents, setup_for_table, setup_without_bench
from biorig.server.server import Server
from biorig.server.uploads import uploaded


@dataclass(frozen=True)
class SentTable:
    documents: Documents
    table: bytes = field(repr=False)
    layout: Mapping[str, Any]
    bench: str | None  # whose matcher serves technology TESTs


def blank_sheet(server: Server, documents: Documents) -> str:
    """Returns a table to fill in, as CSV. It blocks."""
    return sheets.blank_sheet(setup_without_bench(server.store, documents))


def read_table(server: Server, sent: SentTable, by: Actor) -> Reading:
    """Returns how the table would be read, and stores nothing. It blocks."""
    setup = setup_for_table(server.store, server.config, sent.bench, sent.documents)
    with uploaded("table", sent.table) as table:
        return importing.read_table(server.evaluations, setup, table, sent.layout, by)


async def import_table(server: Server, sent: SentTable, by: Actor) -> Status:
    """Stores the evaluation, and returns once its technology TESTs are computed too."""
    given = server.store, server.config, sent.bench, sent.documents
    setup = await to_thread(setup_for_table, *given)
    with uploaded("table", sent.table) as table:
        return await importing.import_table(server.evaluations, setup, table, sent.layout, by)
