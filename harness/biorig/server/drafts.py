"""The draft reports that were asked for last, so that the files of one go together."""

import asyncio
from time import monotonic

from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.reports import draft
from biorig.server.benches.config import Config
from biorig.server.workers import Workers

MAX_KEPT = 4
KEPT_S = 60  # a report also tells of other evaluations, and of the lab's file


class Drafts:
    def __init__(self, config: Config, workers: Workers) -> None:
        self._lab_file = config.file.lab_file
        self._workers = workers
        self._kept: dict[tuple[str, int], tuple[float, asyncio.Task[dict[str, bytes]]]] = {}

    async def get(self, stored: StoredEvaluation, seq: int) -> dict[str, bytes]:
        """Returns the draft of a journal that stands at `seq`. Those who ask together share it."""
        until, task = self._kept.pop((stored.id, seq), (0.0, None))
        if not task or (task.done() and (task.exception() or monotonic() > until)):
            work = self._workers.run_on(draft.draft, stored, self._lab_file)
            until, task = monotonic() + KEPT_S, asyncio.create_task(work)
        self._kept[stored.id, seq] = until, task
        if len(self._kept) > MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        return await asyncio.shield(task)
