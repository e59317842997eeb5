"""Authorising a report on a server, and whether that would be allowed."""

from asyncio import to_thread
from dataclasses import dataclass
from typing import Any

from biorig.errors import NotAllowed, Outdated
from biorig.lab.core.reasons import Why
from biorig.lab.core.status import current
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.others import Other
from biorig.lab.reports import issue
from biorig.lab.reports.basis import Sources, refuse_if_changed
from biorig.lab.reports.confirming import refuse_foreign_baseline, to_confirm
from biorig.lab.reports.letterhead import SharedFile
from biorig.method.authority import refuse_own_overruling
from biorig.method.status import Status
from biorig.method.vocabulary import State
from biorig.server.commands import refuse_elsewhere
from biorig.server.reports import OpenedDraft
from biorig.server.server import Server


@dataclass(frozen=True)
class Prospect:
    """How things stand for an evaluator who may want to authorise."""

    refusal: str | None  # why they cannot just now
    reading: OpenedDraft | None  # the draft that they opened last
    changes: str | None  # since that draft
    to_confirm: list[Other]  # as other customers'


async def authorise(
    server: Server, stored: StoredEvaluation, why: Why, **chosen: Any
) -> issue.Issue:
    """Issues the report. `chosen` are the further arguments of `issue.authorise`."""
    async with server.benches.feeds[stored.id].lock:
        lab_file = await to_thread(_admit, server, stored, why.actor.name)
        await refuse_elsewhere(stored)
        issued = await server.workers.run_on(issue.authorise, stored, why, lab_file, **chosen)
    server.drafts.forget_reading(stored.id, why.actor.name)
    return issued


def prospect(
    server: Server, stored: StoredEvaluation, name: str, status: Status, sources: Sources
) -> Prospect:
    """Returns what `authorise` would say to that evaluator now. It blocks."""
    reading, refusal, changes = server.drafts.reading(stored.id, name), None, None
    try:
        _admit(server, stored, name)
        refuse_foreign_baseline(sources)
    except NotAllowed as error:
        refusal = str(error)
    try:
        if reading:
            seq = max(status.seq, reading.seq)  # during a sitting, a status may lag
            refuse_if_changed(stored, seq, sources, reading.seq, reading.basis)
    except Outdated as error:
        changes = str(error)
    return Prospect(refusal, reading, changes, to_confirm(sources, status.verdict))


def _admit(server: Server, stored: StoredEvaluation, name: str) -> SharedFile:
    """Returns the lab's file, or raises NotAllowed."""
    if not (lab_file := server.config.lab_file):
        raise NotAllowed(
            "a report must name the lab; ask whoever runs this server to give it the lab's file"
        )
    if stored.id in server.benches.sittings or current(stored).state is State.RUNNING:
        raise NotAllowed(f"{stored.id!r} has a sitting; pause it first, or wait until it ends")
    with stored.folded() as fold:
        refuse_own_overruling(fold.evaluation, name)
    return lab_file
