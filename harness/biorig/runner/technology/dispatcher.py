"""Hands out a TEST's tasks to the workers of a pool."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Generic, TypeVar

from biorig.plugin import OwnerThread, Pause
from biorig.plugin.algorithm import AlgorithmIdentity
from biorig.plugin.faults import abandon
from biorig.runner.technology import workers
from biorig.runner.technology.pools import Cluster, Pool
from biorig.runner.technology.setup import TechnologySetup

K = TypeVar("K")
T = TypeVar("T")
JobT = TypeVar("JobT", bound=workers.Job[Any])

CLOSE_S = 5


class Dispatcher(Generic[JobT]):
    """Runs tasks for one TEST. Call `start` first, and `aclose` in the end."""

    def __init__(self, setup: TechnologySetup, jobs: Sequence[JobT], thread: OwnerThread) -> None:
        self._setup = setup
        self._pool: Pool | None = None
        self.jobs = jobs
        self.thread = thread  # for whatever blocks

    @property
    def job(self) -> JobT:
        """The only one, where modalities do not have one each."""
        (job,) = self.jobs
        return job

    @property
    def pool(self) -> Pool:
        assert self._pool
        return self._pool

    async def start(self) -> list[AlgorithmIdentity]:
        """Starts the pool, and returns the identity that each job must have on every worker."""
        cluster = self._setup.cluster
        if cluster:
            self.jobs = [
                replace(job, algorithm=await self.thread.call(job.algorithm.for_cluster))
                for job in self.jobs
            ]
        self._pool = (
            await self.thread.call(Cluster, cluster) if cluster else Pool(self._setup.workers)
        )
        found = [await self._pool.submit(workers.identify, job) for job in self.jobs]
        self.jobs = [replace(j, identity=own) for j, own in zip(self.jobs, found, strict=True)]
        return found

    async def aclose(self) -> None:
        if self._pool:
            thread = OwnerThread("biorig-closing")  # the other may be in the midst of a read
            release = partial(workers.release, [job.key for job in self.jobs])
            closed = thread.call(self._pool.close, release)
            thread.stop()
            await asyncio.wait([closed], timeout=CLOSE_S)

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
