"""Figures that take a whole journal to work out. All who look at them share the work."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar, cast

from biorig.console.routing import Frame
from biorig.lab.core.stored import StoredEvaluation
from biorig.server.server import Server

T = TypeVar("T")

MAX_KEPT = 32


@dataclass
class _Kept:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    events: int = 0  # how many they were worked out from, at the least
    figures: Any = None


@lru_cache(MAX_KEPT)
def _kept(server: Server, work: object, id_: str) -> _Kept:
    return _Kept()


async def worked_out(frame: Frame, work: Callable[[StoredEvaluation], T], *others: str) -> T:
    """No older than the request. `others` are further evaluations that `work` reads."""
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
