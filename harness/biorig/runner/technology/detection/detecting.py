"""A detector at work on a corpus's files, in a pool."""

import secrets
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any

import numpy as np

from biorig.plugin import OwnerThread, Sample
from biorig.plugin.detector import Detector
from biorig.runner.technology.detection import blocks, tasks
from biorig.runner.technology.detection.blocks import BONA_FIDE, Rows
from biorig.runner.technology.detection.files import DetectorFiles
from biorig.runner.technology.detection.tasks import DetectJob
from biorig.runner.technology.dispatcher import Dispatcher
from biorig.runner.technology.setup import TechnologySetup
from biorig.runner.technology.trying_again import (
    FOR_BREAKDOWN,
    broken_down,
    differ,
    nameless,
    other_scores,
    spread,
)
from biorig.runner.technology.workers import Batch
from biorig.stats.arrays import Floats

# A block is what a kill can cost for each core, and what a cluster is sent at a time.
BLOCK_FILES, BLOCK_BYTES = 256, 32 << 20  # at most, on average
BLOCKS_EACH = 32  # for each core at least, so that none waits long for the last
SPOT_BONA_FIDE, SPOT_ATTACKS = 3, 6  # files that are tried again
NOISE = 3  # times what the same files differ by, for a detector whose scores vary


class Detecting(Dispatcher[DetectJob]):
    def __init__(
        self,
        setup: TechnologySetup,
        detector: Detector[Any],
        source: DetectorFiles,
        thread: OwnerThread,
    ) -> None:
        super().__init__(
            setup, [DetectJob(secrets.token_hex(8), detector, setup.timeout_s)], thread
        )
        self._source, self._count = source, len(source.files)
        self._scorable: Batch[Sample | str] = Batch([])  # a file that has been given a score

    @property
    def blocks(self) -> int:
        """How many blocks the corpus is best cut into."""
        by_limits = -(-self._count // BLOCK_FILES), self._source.size // BLOCK_BYTES
        return min(self._count, max(*by_limits, BLOCKS_EACH * self.pool.slots))

    async def refuse_breakdown(self) -> None:
        """Pauses if the detector breaks down and gives no score, as a wrong installation does."""
        numbers, reasons = spread(range(self._count), FOR_BREAKDOWN), []
        for number in numbers:
            batch = await self.thread.call(self._batch, [number])
            if not (failure := await self.pool.submit(tasks.failure, self.job, batch)):
                self._scorable = batch
                return
            reasons += [failure.reason] * failure.is_malfunction
        if reasons:
            raise broken_down(reasons[-1], len(numbers), len(reasons) == len(numbers))

    async def score(self, due: Iterable[int], of: int) -> AsyncGenerator[tuple[int, bytes]]:
        """Yields each block's number and packed scores, as it ends.

        A block has files from all over the corpus, so their order tells a detector little.
        """
        source = self._source
        batches = ((number, self._batch(range(number, self._count, of))) for number in due)
        task, scorable = partial(tasks.score, self.job), self.pool.share(self._scorable)
        async with aclosing(self.map(task, batches, scorable)) as scored:
            async for number, made in scored:
                await self.thread.call(source.corpus.refuse_changes, source.files[number::of])
                rows = source.roll.rows[number::of].copy()
                rows["score"], rows["seconds"] = made.T
                yield number, blocks.pack(rows)

    async def refuse_other_scores(self, stored: Rows) -> None:
        """Pauses unless the detector scores some files as it did in an earlier sitting."""
        rows = _for_spot_check(stored)
        again = await self._again(rows)
        is_lost = np.isnan(await self._again(rows[np.isnan(again)])).any()  # twice running
        if is_lost or differ(rows["score"], again):
            raise other_scores("the detector")

    async def depends_on_names(self, stored: Rows) -> bool:
        """Tells whether copies of some files get other scores under meaningless names."""
        if not self.job.algorithm.sees_names:
            return False
        rows = _for_spot_check(stored)
        copied = await self._again(rows, are_nameless=True)
        if np.isfinite(copied).all() and not differ(rows["score"], copied):
            return False
        named = await self._again(rows)
        noise = np.nansum(abs(rows["score"] - named))
        is_lost = np.isnan(copied) & np.isfinite(named)
        return bool(is_lost.any()) or differ(rows["score"], copied, NOISE * noise)

    async def _again(self, rows: Rows, are_nameless: bool = False) -> Floats:
        def batch(number: int) -> Batch[Sample | str]:
            if are_nameless:
                return Batch([nameless(self._source.read(number))])
            return self._batch([number])

        scores = np.empty(len(rows))
        batches = enumerate(map(batch, rows["sample"].tolist()))
        async with aclosing(self.map(partial(tasks.score_again, self.job), batches)) as scored:
            async for place, score in scored:
                scores[place] = score
        return scores

    def _batch(self, numbers: Sequence[int]) -> Batch[Sample | str]:
        """Returns files as a task takes them: by their paths, if the workers can read those."""
        if self.pool.sees_files:
            return Batch([self._source.files[number] for number in numbers])
        return Batch([self._source.read(number) for number in numbers])


def _for_spot_check(rows: Rows) -> Rows:
    """Returns a few rows that have scores, of bona fide files and of several species."""
    rows = rows[np.isfinite(rows["score"])]
    order = np.argsort(rows["species"], kind="stable").tolist()
    cut = np.count_nonzero(rows["species"] == BONA_FIDE)
    chosen = spread(order[:cut], SPOT_BONA_FIDE) + spread(order[cut:], SPOT_ATTACKS)
    return np.take(rows, np.array(chosen, int))
