"""An evaluation's results: its TESTs' verdicts, limits and grids."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from heapq import nlargest
from typing import Annotated

from fastapi import Header, Response

from biorig.console.rendering import paged
from biorig.console.routing import EVALUATION, Frame, Framed, pages
from biorig.errors import NotFound
from biorig.lab.read.grid import Cell, Grid, subject_limits
from biorig.lab.read.grid import grids as grids_of
from biorig.method.status import LimitCount, TestStatus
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
        sum(cell.false_matches + cell.accepted_unasked + cell.upheld for cell in column),
        max(cell.against_toe + cell.explored_successes for cell in column),
        sum(sum(cell.wrong_attempts.values()) for cell in column),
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
    given = frame.stored, frame.caller.sees_crew, test, find.strip()
    if not (grids := await asyncio.to_thread(grids_of, *given)):
        raise NotFound(f"{frame.id!r} has no scenario TEST {test!r}")

    def pick() -> list[Column]:
        found = columns_of(grids[0])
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
