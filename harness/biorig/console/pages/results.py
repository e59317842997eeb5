"""An evaluation's results: its TESTs' verdicts, limits and grids, and its ATTEMPTs."""

import asyncio
from asyncio import to_thread
from collections.abc import Iterator
from contextlib import suppress
from heapq import nlargest
from typing import Annotated, Literal

from fastapi import Header, Query, Response

from biorig.api.route import MAX_SEQ, Seq
from biorig.api.routes import evaluations
from biorig.api.routes.evaluations import get_grids
from biorig.console.rendering import PAGE_SIZE, is_found, paged
from biorig.console.routing import EVALUATION, Frame, Framed, pages
from biorig.errors import NotFound
from biorig.lab.read import log
from biorig.lab.read.attempts import Filter
from biorig.lab.read.attempts import page as page_of
from biorig.lab.read.grid import Cell, Grid, subject_limits
from biorig.lab.read.grid import grids as grids_of
from biorig.method.status import LimitCount, TestStatus
from biorig.method.vocabulary import Outcome, Role
from biorig.server.auth import Right

ACROSS = 10

Column = tuple[Cell, ...]  # one SUBJECT, in each SETTING

router = pages(Right.READ, EVALUATION)

GRIDS_WITHIN_S = 0.3
STRIPS = 10  # of a page of the whole grid

_Glance = tuple[list[Column], int, list[LimitCount]]  # of how many SUBJECTs; their own limits


def columns_of(grid: Grid) -> list[Column]:
    return list(zip(*(row.cells for row in grid.rows), strict=True))


def concern(column: Column) -> tuple[int, ...]:
    """Returns a key that is higher the more a SUBJECT needs a look, and all 0 if they need none."""
    return (
        sum(cell.limit_reached or cell.test_error for cell in column),
        max(cell.adverse for cell in column),
        sum(cell.failed_control for cell in column),
        sum(cell.errors for cell in column),
        sum(cell.skipped for cell in column),
    )


def foremost(grid: Grid) -> list[Column]:
    """Returns everybody if they fit, or else those who are closest to a limit."""
    columns = columns_of(grid)
    return columns if len(columns) <= ACROSS else nlargest(ACROSS, columns, key=concern)


def _glances(frame: Frame) -> dict[str, _Glance]:
    grids = grids_of(frame.stored, frame.caller.sees_crew)
    limits = subject_limits(frame.stored)
    return {grid.test: (foremost(grid), len(grid.subjects), limits[grid.test]) for grid in grids}


def _setting_limits(test: TestStatus) -> Iterator[tuple[LimitCount, str]]:
    """Yields each limit where it is reached, or else in the SETTING that is closest to it."""
    ids = [setting.id for setting in test.settings]
    for counts in zip(*(setting.limits for setting in test.settings), strict=True):
        placed = list(zip(counts, ids, strict=True))
        reached = [pair for pair in placed if pair[0].reached]
        yield from reached or [max(placed, key=lambda pair: pair[0].count)]


@router.get("")
async def results(frame: Framed, x_refresh: Annotated[bool, Header()] = False) -> Response:
    """Shows the verdicts. A long journal's grids come with the page's first refresh."""
    glances = {}
    with suppress(TimeoutError):
        async with asyncio.timeout(None if x_refresh else GRIDS_WITHIN_S):
            glances = await asyncio.to_thread(_glances, frame)
    return await frame.render("results.html", glances=glances, setting_limits=_setting_limits)


@router.get("/grid")
async def grid(
    frame: Framed, test: str, find: str = "", amiss: bool = False, page: int = 1
) -> Response:
    if not (grids := await get_grids(frame.caller, frame.stored, test)):
        raise NotFound(f"{frame.id!r} has no scenario TEST {test!r}")

    def pick() -> list[Column]:
        found = [column for column in columns_of(grids[0]) if is_found(find, column[0].subject)]
        if not amiss:
            return found
        return sorted((each for each in found if any(concern(each))), key=concern, reverse=True)

    return await frame.render(
        "grid.html",
        test=next(each for each in frame.status.tests if each.id == test),
        columns=paged(await asyncio.to_thread(pick), page, STRIPS * ACROSS),
        across=ACROSS,
        find=find,
        amiss=amiss,
    )


@router.get("/attempts")
async def attempts(
    frame: Framed,
    test: str = "",
    setting: str = "",
    subject: str = "",
    role: Role | Literal[""] = "",
    outcome: Outcome | Literal[""] = "",
    before: Annotated[int | None, Query(ge=1, le=MAX_SEQ)] = None,
) -> Response:
    wanted = Filter(
        test or None, setting or None, subject.strip() or None, role or None, outcome or None
    )
    given = frame.stored, frame.caller.sees_crew, wanted, before, PAGE_SIZE
    page = await to_thread(page_of, *given, newest_first=True)
    return await frame.render(
        "attempts.html", page=page, wanted=vars(wanted), before=before, roles=Role, outcomes=Outcome
    )


@router.get("/attempts/{seq}")
async def attempt(frame: Framed, seq: Seq) -> Response:
    caller, stored = frame.caller, frame.stored
    record = await evaluations.get_attempt(caller, stored, seq)
    trace = await evaluations.get_trace(stored, seq)
    pictures = await evaluations.list_pictures(stored, seq) if caller.may(Right.EVALUATE) else []
    has_note = seq in await to_thread(log.noted, stored)
    return await frame.render(
        "attempt.html", attempt=record, trace=trace, pictures=pictures, has_note=has_note
    )
