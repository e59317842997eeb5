"""The draft reports that were asked for last, so that the files of one go together."""

import asyncio
from time import monotonic

from biorig.lab.reports import draft
from biorig.server.benches.config import Config
from biorig.server.workers import Workers

MAX_KEPT = 4
KEPT_S = 60  # a report also tells of other evaluations, and of the lab's file


class Drafts:
    def __init__(self, store: str, config: Config, workers: Workers) -> None:
        self._store = store
        self._lab_file = config.file.lab_file
        self._workers = workers
        self._kept: dict[tuple[str, int], tuple[float, asyncio.Task[dict[str, bytes]]]] = {}

    async def get(self, id_: str, seq: int) -> dict[str, bytes]:
        """`seq` is where its journal stands. Those who ask together share the work."""
        until, task = self._kept.pop((id_, seq), (0.0, None))
        if not task or (task.done() and (task.exception() or monotonic() > until)):
            work = self._workers.run(draft.draft, id_, self._store, lab_file=self._lab_file)
            until, task = monotonic() + KEPT_S, asyncio.create_task(work)
        self._kept[id_, seq] = until, task
        if len(self._kept) > MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        return await asyncio.shield(task)
