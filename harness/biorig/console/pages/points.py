"""The open points, and the rulings on them."""

from asyncio import to_thread
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import Response
from pydantic import Field

from biorig.api.routes.amendments import PointRuling
from biorig.console.rendering import PAGE_SIZE, Paged, paged
from biorig.console.routing import EVALUATION, Framed, needs, pages
from biorig.lab.change.foresight import ForeseenRule, forecast
from biorig.lab.core.status import status as status_of
from biorig.lab.read.origins import origins
from biorig.method.authority import why_not_rule_again
from biorig.method.status import OpenPoint, RuledPoint
from biorig.method.verdict.effects import consequences, effect
from biorig.method.verdict.grounds import DoubtLine, doubts_in_words
from biorig.method.verdict.point_names import title
from biorig.server import commands
from biorig.server.auth import Right

router = pages(Right.READ, EVALUATION)

DOUBTS_SHOWN = 10  # lines of each point in the list; its own page has them all


@dataclass(frozen=True)
class Shown:
    """A point as the page shows it."""

    point: OpenPoint
    ruled: RuledPoint | None
    doubts: Paged[DoubtLine]

    @property
    def title(self) -> str:
        return title(self.point)

    @property
    def if_upheld(self) -> str:
        return effect(self.point, upheld=True)

    def may_get(self, upheld: bool) -> bool:
        return not (self.ruled and why_not_rule_again(self.ruled.upheld, upheld))

    def seqs(self) -> Iterator[int]:
        """Yields the events that it shows."""
        yield from filter(None, (self.point.seq, self.ruled and self.ruled.seq))
        yield from (line.first.seq for line in self.doubts.rows)


class ForeseenRuling(PointRuling):
    verdicts: Annotated[str, Field(max_length=100)]


@router.get("/points")
async def points(frame: Framed, page: int = 1, point: str = "") -> Response:
    """Lists the points. With `point` it shows that one, and `page` is of its doubts."""
    status = frame.status
    rows = [*((p, None) for p in status.open_points), *((r.point, r) for r in status.ruled_points)]
    chosen = [row for row in rows if row[0].id == point]
    listed = paged(chosen or rows, page)
    part = (page, PAGE_SIZE) if chosen else (1, DOUBTS_SHOWN)

    def gather() -> dict[str, object]:
        shown = [
            Shown(each, ruled, paged(doubts_in_words(each, by_event=True), *part))
            for each, ruled in listed.rows
        ]
        seqs = {seq for each in shown for seq in each.seqs()}
        return {"shown": shown, "origins": origins(frame.stored, seqs)}

    found = await to_thread(gather)
    return await frame.render(
        "points.html", listed=listed, asked=point, is_alone=bool(chosen), **found
    )


@router.get("/points/forecast", dependencies=needs(Right.EVALUATE))
async def what_if(frame: Framed, point: str, upheld: bool) -> Response:
    found = await to_thread(forecast, frame.stored, point, upheld, frame.caller.actor)
    return await frame.render("points_forecast.html", forecast=found)


@router.post("/points/rule", dependencies=needs(Right.EVALUATE))
async def rule(frame: Framed, body: ForeseenRuling) -> dict[str, str]:
    """Makes a ruling, and says what it has set off."""
    ruling = ForeseenRule(body.point, body.upheld, body.verdicts)
    await commands.amend(frame.server, frame.stored, ruling, body.why(frame.caller))
    after = await to_thread(status_of, frame.stored)
    told = consequences(frame.status, after, body.point, is_done=True)
    return {"done": " ".join([f"The point is {'upheld' if body.upheld else 'accepted'}.", *told])}
