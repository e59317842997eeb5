"""A matcher at work on a set of samples, in a pool."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from biorig.plugin import MatcherIdentity, OwnerThread, Pause, Sample
from biorig.plugin.faults import abandon
from biorig.runner.technology import match_tasks, spot_checks
from biorig.runner.technology.match_tasks import Batch, MatchJob
from biorig.runner.technology.pools import Cluster, Pool
from biorig.runner.technology.setup import TechnologySetup
from biorig.runner.technology.sources import SampleSet

K = TypeVar("K")
T = TypeVar("T")
Made = list[bytes | None]

BATCH, BATCH_BYTES = 512, 4 << 20  # the most samples in a task, and about their size
CLOSE_S = 5


class Matching:
    """Runs tasks for one TEST. Call `open` first, and `aclose` in the end."""

    def __init__(self, setup: TechnologySetup, source: SampleSet, thread: OwnerThread) -> None:
        assert setup.matcher
        self._setup, self._source = setup, source
        self._pool: Pool | None = None
        self._is_known_to_work = False
        self.thread = thread  # for whatever blocks
        self.job = MatchJob(secrets.token_hex(8), setup.matcher.matcher, setup.timeout_s)
        self.samples = source.samples
        self.of_subject: dict[int, list[int]] = defaultdict(list)
        for number, sample in enumerate(source.samples):
            self.of_subject[sample.subject].append(number)

    @property
    def pool(self) -> Pool:
        assert self._pool
        return self._pool

    async def open(self) -> MatcherIdentity:
        """Starts the pool, and returns the identity that the matcher must have on every worker."""
        cluster = self._setup.cluster
        if cluster:
            self.job = replace(
                self.job, matcher=await self.thread.call(self.job.matcher.for_cluster)
            )
        self._pool = (
            await self.thread.call(Cluster, cluster) if cluster else Pool(self._setup.workers)
        )
        identity = await self._pool.submit(match_tasks.identify, self.job)
        self.job = replace(self.job, identity=identity)
        return identity

    async def aclose(self) -> None:
        if self._pool:
            thread = OwnerThread("biorig-closing")  # the other may be in the midst of a read
            closed = thread.call(self._pool.close, partial(match_tasks.release, self.job.key))
            thread.stop()
            await asyncio.wait([closed], timeout=CLOSE_S)

    async def templates(
        self, task: Callable[[MatchJob, Batch[Sample | str]], Made], numbers: Sequence[int]
    ) -> AsyncGenerator[tuple[Sequence[int], Made]]:
        """Yields the numbers of some of these samples with what a task made of them, until all."""
        async with aclosing(self.map(partial(task, self.job), self._batches(numbers))) as batches:
            async for taken, made in batches:
                await self.thread.call(self._source.refuse_changes, taken)
                if not (self._is_known_to_work or any(made)):
                    await self._refuse_breakdown()
                self._is_known_to_work = True
                yield taken, made

    async def depends_on_names(self) -> bool:
        """Tells whether a spot check finds that the files' names bear on the matcher's results."""
        if not (self.job.matcher.sees_names and any(each.file for each in self.samples)):
            return False
        subjects = spot_checks.spread(list(self.of_subject.values()), spot_checks.FOR_NAMES)
        for turn, own in enumerate(subjects):
            # References and probes by turns, each with its mate and a stranger.
            numbers = (own[0], own[-1]) if turn % 2 else (own[-1], own[0])
            batch = await self.thread.call(self._read, [*numbers, subjects[turn - 1][0]])
            if await self.pool.submit(spot_checks.depends_on_name, self.job, batch):
                return True
        return False

    async def map(
        self, task: Callable[..., T], batches: Iterator[tuple[K, Any]], *shared: Any
    ) -> AsyncGenerator[tuple[K, T]]:
        """Yields the batches' results as they end. Only a few are in memory at a time."""
        running: dict[asyncio.Future[T], K] = {}
        try:
            while True:
                while len(running) < 2 * self.pool.slots and (
                    due := await self.thread.call(next, batches, None)
                ):
                    running[self.pool.submit(task, *shared, due[1])] = due[0]
                if not running:
                    return
                for done in (await asyncio.wait(running, return_when="FIRST_COMPLETED"))[0]:
                    if done.cancelled():
                        raise Pause("the cluster has dropped the work; check its scheduler")
                    yield running.pop(done), done.result()
        finally:
            for future in running:
                abandon(future)

    async def _refuse_breakdown(self) -> None:
        """Pauses if the matcher breaks down over every sample, as a wrong installation does."""
        numbers = spot_checks.spread(range(len(self.samples)), spot_checks.FOR_BREAKDOWN)
        for number in numbers:
            batch = await self.thread.call(self._read, [number])
            if not (how := await self.pool.submit(spot_checks.breakdown, self.job, batch)):
                return
        raise Pause(
            f"{how} on every one of {len(numbers)} samples from all over the corpus; "
            "check how it is installed, then resume"
        )

    def _read(self, numbers: Sequence[int]) -> Batch[Sample]:
        return Batch([self.samples[number].read() for number in numbers])

    def _batches(self, numbers: Sequence[int]) -> Iterator[tuple[list[int], Batch[Sample | str]]]:
        """Yields batches that grow smaller, so that no core waits long for the last."""
        taken: list[int] = []
        given: list[Sample | str] = []
        size = 0
        for done, number in enumerate(numbers, 1):
            sample = self.samples[number]
            item = sample.file if sample.file and self.pool.sees_files else sample.read()
            taken.append(number)
            given.append(item)
            size += 0 if isinstance(item, str) else len(item.data)
            share = (len(numbers) - done) // (4 * self.pool.slots)
            if len(taken) >= min(BATCH, share) or size >= BATCH_BYTES:
                yield taken, Batch(given)
                taken, given, size = [], [], 0
