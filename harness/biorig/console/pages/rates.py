"""Rates with intervals, plots and the baseline. A page is shown first, and then fetches them."""

import asyncio
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar, cast

from fastapi import Response

from biorig.console.routing import EVALUATION, Frame, Framed, pages
from biorig.errors import NotFound
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read import rates, score_export
from biorig.method.profile.kinds import ruling_headings
from biorig.report.sections import fusion, identification, pad_results
from biorig.report.sections.by_group import by_group
from biorig.server.auth import Right
from biorig.server.server import Server

T = TypeVar("T")

MAX_KEPT = 32

router = pages(Right.READ, EVALUATION + "/rates")


@dataclass
class _Kept:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    events: int = 0  # how many they were worked out from, at the least
    figures: Any = None


@lru_cache(MAX_KEPT)
def _kept(server: Server, work: object, id_: str) -> _Kept:
    return _Kept()


async def worked_out(frame: Frame, work: Callable[[StoredEvaluation], T], *others: str) -> T:
    """Returns figures no older than the request, which all who ask for them share.

    `others` are further evaluations that `work` reads.
    """
    server, kept = frame.server, _kept(frame.server, work, frame.id)

    async def events() -> int:
        ids = frame.id, *others
        return sum([(await server.status(id_, frame.caller)).seq for id_ in ids])

    wanted = await events()
    async with kept.lock:
        if kept.events < wanted:
            now = await events()
            kept.figures = await server.workers.run_on(work, frame.stored)
            kept.events = now
    return cast(T, kept.figures)


@router.get("")
async def rates_page(frame: Framed) -> Response:
    return await frame.render("rates.html")


@router.get("/headline")
async def headline(frame: Framed) -> Response:
    return await frame.render("rates_headline.html", rates=await worked_out(frame, rates.rates))


@router.get("/tests")
async def of_each_test(frame: Framed) -> Response:
    figures = await worked_out(frame, rates.rates)
    headings = ruling_headings({test.presentation for test in figures.tests})
    shown = {"rates": figures, "ruling_headings": headings, "fusion": fusion.tables(figures.fusion)}
    people = {test.id: test.people for test in frame.status.tests}
    groups = {t.id: list(by_group(t.groups, people.get(t.id, 0))) for t in figures.tests}
    shown |= {"by_group": groups, "identification": identification}
    shown |= {"pad_summary": pad_results.summary(figures)}
    forms = await asyncio.to_thread(score_export.offered, frame.stored)
    return await frame.render("rates_tests.html", score_forms=forms, **shown)


@router.get("/plots")
async def plots(frame: Framed) -> Response:
    drawn = await worked_out(frame, rates.plots)
    encoded = {title: b64encode(svg).decode() for title, svg in drawn.items()}
    return await frame.render("rates_plots.html", plots=encoded)


@router.get("/baseline")
async def baseline(frame: Framed) -> Response:
    if not frame.baseline:
        raise NotFound(f"{frame.id!r} names no baseline")
    compared = await worked_out(frame, rates.baseline, frame.baseline)
    earlier = await frame.server.status(frame.baseline, frame.caller)
    return await frame.render("rates_baseline.html", compared=compared, earlier=earlier)
