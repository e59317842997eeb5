"""Who may open a page, and the frame that an evaluation's pages share."""

from asyncio import to_thread
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from biorig.api.middleware import PREFIX
from biorig.api.route import Stored, TheServer, Who, requires
from biorig.console.rendering import query, render, segment
from biorig.errors import NotAllowed
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.needs import Needs
from biorig.lab.read.needs import needs as needs_of
from biorig.lab.read.rates import baseline_of
from biorig.method.profile.kinds import KINDS, Kind, only_detects
from biorig.method.status import Status
from biorig.server import commands, prompts
from biorig.server.auth import Caller, Right
from biorig.server.benches.config import BenchInfo
from biorig.server.prompts import SittingView
from biorig.server.server import Server

EVALUATION = "/evaluations/{id}"
SHORT_JOURNAL = 10_000  # events, which are folded in a moment


async def _signed_in(request: Request) -> None:
    if not request.state.caller:
        path, asked = request.scope["raw_path"].decode("latin-1"), request.url.query
        back = query(next=f"{path}?{asked}" if asked else path)
        raise HTTPException(303, "sign in first", {"Location": f"/sign-in{back}"})


def needs(right: Right) -> list[Any]:
    """Returns a route's dependencies for a right. Whoever has not signed in is sent to do so."""
    return [Depends(_signed_in), requires(right)]


def pages(right: Right, prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, dependencies=needs(right))


@dataclass(frozen=True)
class Frame:
    request: Request
    server: Server
    caller: Caller
    stored: StoredEvaluation
    status: Status
    sitting: SittingView
    bench: BenchInfo | None  # None where it has none on this server
    baseline: str | None
    needs: Needs | None  # None until a long journal has been read

    @property
    def id(self) -> str:
        return self.status.id

    @property
    def kinds(self) -> list[Kind]:
        """Those of its scenario TESTs."""
        return [kind for test in self.status.tests if (kind := KINDS.get(test.presentation))]

    async def render(self, template: str, /, **context: Any) -> Response:
        here = EVALUATION.format(id=segment(self.id))
        return await render(
            self.request,
            f"evaluation/{template}",
            status=self.status,
            sitting=self.sitting,
            bench=self.bench,
            baseline=self.baseline,
            needs=self.needs,
            has_references=any(kind.needs_reference for kind in self.kinds),
            only_detects=only_detects([test.presentation for test in self.status.tests]),
            here=here,
            api=PREFIX + here,
            **context,
        )


async def _frame(request: Request, server: TheServer, caller: Who, stored: Stored) -> Frame:
    # The sitting first: once it is idle, the status is its last.
    sitting, bench = prompts.view(server, stored.id, caller), None
    status = await server.status(stored.id, caller)
    with suppress(NotAllowed):
        bench = server.config.benches.get(sitting.bench or await commands.bench_of(stored))
    baseline = await to_thread(baseline_of, stored)
    can_wait = stored.is_folded or status.seq < SHORT_JOURNAL or "x-refresh" in request.headers
    wanted = await to_thread(needs_of, stored) if can_wait else None
    return Frame(request, server, caller, stored, status, sitting, bench, baseline, wanted)


Framed = Annotated[Frame, Depends(_frame)]


async def _folded(frame: Framed) -> Frame:
    return replace(frame, needs=frame.needs or await to_thread(needs_of, frame.stored))


Folded = Annotated[Frame, Depends(_folded)]  # for a page that waits for the journal to be read
