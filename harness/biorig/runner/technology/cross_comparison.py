"""Compares every probe with the references, in blocks, on this machine or a Dask cluster."""

import asyncio
import os
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from biorig.files.corpus import MAX_SCORES
from biorig.plugin import MatcherIdentity, OwnerThread, Pause
from biorig.plugin.faults import abandon
from biorig.runner.technology import match_tasks
from biorig.runner.technology.match_tasks import Batch, Gallery, MatchJob, Probe
from biorig.runner.technology.setup import TechnologySetup
from biorig.runner.technology.sources import SampleSet

K = TypeVar("K")
T = TypeVar("T")

BATCH = 8  # samples in a task, at most
BLOCK_SCORES = 20_000  # or about this many scores: what a kill can cost for each core
CLOSE_S = 5

CONNECT_S = 10


class Pool:
    """This machine's cores. Each thread drives a matcher's own process, so all are used."""

    executor: Executor

    def __init__(self, workers: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.slots = workers or cores or 1
        self.executor = ThreadPoolExecutor(self.slots, "biorig-matching")

    def submit(self, task: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        return asyncio.wrap_future(self.executor.submit(task, *arguments))

    def share(self, value: Any) -> Any:
        """Returns what to pass to many tasks in place of a large value."""
        return value

    def close(self, release: Callable[[], None]) -> None:
        """Ends the pool. `release` is called wherever tasks ran, and fails the running ones."""
        self.executor.shutdown(wait=False, cancel_futures=True)
        release()


class Cluster(Pool):
    """A Dask cluster."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise Pause("a cluster needs the extra `dask`: pip install '.[dask]'") from None
        try:
            self._client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:  # its text has the address, which is not journalled
            raise Pause("the cluster's scheduler does not answer; check `cluster`") from error
        self.slots = sum(self._client.nthreads().values())
        if not self.slots:
            self._client.close()
            raise Pause("the cluster has no worker; start one with `dask worker`")
        self.executor = self._client.get_executor(pure=False)

    def share(self, value: Any) -> Any:
        # As a task's result and not by `scatter`, so that it is made again if its worker dies.
        return self._client.submit(_same, _Opaque(value), pure=False)

    def close(self, release: Callable[[], None]) -> None:
        self.executor.shutdown(wait=False)
        with suppress(Exception):  # whatever has become of the cluster, the results are on disk
            self._client.run(release)
        self._client.close()


class _Opaque:
    """Keeps Dask from searching a long list for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _same(wrapped: _Opaque) -> Any:
    return wrapped.value


class CrossComparison:
    """One TEST's matching: `open`, then `enrol` or `extract`, then `score` the `blocks`."""

    def __init__(self, setup: TechnologySetup, source: SampleSet, thread: OwnerThread) -> None:
        assert setup.matcher
        self._setup = setup
        self._samples = source.samples
        self._thread = thread  # for whatever blocks
        self._job = MatchJob(secrets.token_hex(8), setup.matcher.matcher, setup.timeout_s)
        self._pool: Pool | None = None
        self.templates: dict[int, bytes] = {}  # of the references. They are never stored.
        self.of_subject: dict[int, list[int]] = defaultdict(list)
        for number, sample in enumerate(source.samples):
            self.of_subject[sample.subject].append(number)

    async def open(self) -> MatcherIdentity:
        """Starts the pool, and returns the identity that the matcher must have on every worker."""
        cluster = self._setup.cluster
        self._pool = (
            await self._thread.call(Cluster, cluster) if cluster else Pool(self._setup.workers)
        )
        identity = await self._pool.submit(match_tasks.identify, self._job)
        self._job = replace(self._job, identity=identity)
        return identity

    async def aclose(self) -> None:
        if self._pool:
            thread = OwnerThread("biorig-closing")  # the other may be in the midst of a read
            closed = thread.call(self._pool.close, partial(match_tasks.release, self._job.key))
            thread.stop()
            await asyncio.wait([closed], timeout=CLOSE_S)

    async def enrol(self, tries: int) -> None:
        """Makes each SUBJECT's first usable sample its reference."""
        for turn in range(tries):
            left = (each for each in self.of_subject.values() if not self.templates.keys() & each)
            await self.extract([each[turn] for each in left if turn < len(each)])

    async def extract(self, samples: Sequence[int]) -> None:
        """Makes references of those of these samples that give a template."""
        batches = ((None, samples[at : at + BATCH]) for at in range(0, len(samples), BATCH))
        task = partial(match_tasks.enrol, self._job)
        async for _, made in self._map(task, batches, with_images=True):
            self.templates |= {n: template for n, template in made.items() if template is not None}

    def blocks(self, references: Collection[int], every_pair: bool) -> list[Sequence[int]]:
        """Returns the probes of each block. Failed tries at enrolling are no probes."""
        own = set(references)
        probes: list[int] = []
        for each in self.of_subject.values():
            first = next((turn for turn, number in enumerate(each) if number in own), len(each))
            probes += each if every_pair else each[first + 1 :]
        if len(probes) * len(own) // (1 + every_pair) > MAX_SCORES:
            raise Pause(
                f"it would give more than the limit of {MAX_SCORES:,} scores; use fewer images"
            )
        size = max(1, min(BLOCK_SCORES // max(len(own), 1), max(BATCH, len(probes) // 2_000)))
        return [probes[at : at + size] for at in range(0, len(probes), size)]

    def score(
        self, blocks: Iterable[tuple[int, Sequence[int]]], every_pair: bool
    ) -> AsyncIterator[tuple[int, bytes]]:
        """Yields each block's number and packed scores, as it ends."""
        assert self._pool
        numbers = sorted(self.templates)
        whose = np.array([self._samples[n][:2] for n in numbers], np.int32).reshape(-1, 2)
        gallery = Gallery([self.templates[n] for n in numbers], np.array(numbers), *whose.T)
        task = partial(match_tasks.score, self._job)
        return self._map(task, blocks, self._pool.share(gallery), with_images=not every_pair)

    async def _map(
        self,
        task: Callable[..., T],
        batches: Iterable[tuple[K, Sequence[int]]],
        *shared: Any,
        with_images: bool,
    ) -> AsyncIterator[tuple[K, T]]:
        """Yields the batches' results as they end. Only a few are in memory at a time."""
        assert self._pool
        running: dict[asyncio.Future[T], K] = {}
        waiting = iter(batches)
        try:
            while True:
                while len(running) < 2 * self._pool.slots and (due := next(waiting, None)):
                    batch = await self._thread.call(self._batch, due[1], with_images)
                    running[self._pool.submit(task, *shared, batch)] = due[0]
                if not running:
                    return
                for done in (await asyncio.wait(running, return_when="FIRST_COMPLETED"))[0]:
                    if done.cancelled():
                        raise Pause("the cluster has dropped the work; check its scheduler")
                    yield running.pop(done), done.result()
        finally:
            for future in running:
                abandon(future)

    def _batch(self, numbers: Sequence[int], with_images: bool) -> Batch:
        probes = []
        for number in numbers:
            subject, person, read, _ = self._samples[number]
            own = self.of_subject[subject]
            earlier = () if with_images else own[: own.index(number)]
            probes.append(Probe(number, subject, person, read() if with_images else None, earlier))
        return Batch(probes)
