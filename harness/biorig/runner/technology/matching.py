"""A matcher at work on a set of samples, in a pool."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence, Set
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from msgspec import structs

from biorig.method.events import Prepared
from biorig.plugin import MatcherIdentity, OwnerThread, Pause, Sample
from biorig.plugin.faults import abandon
from biorig.plugin.matcher import MatcherChoice
from biorig.runner.technology import match_tasks, spot_checks
from biorig.runner.technology.failures import Failures
from biorig.runner.technology.match_tasks import Batch, MatchJob
from biorig.runner.technology.pools import Cluster, Pool
from biorig.runner.technology.setup import TechnologySetup
from biorig.runner.technology.sources import CorpusSample, SampleSet

K = TypeVar("K")
T = TypeVar("T")
Made = list[bytes | None]

BATCH, BATCH_BYTES = 512, 4 << 20  # the most samples in a task, and about their size
FIRST_BATCH, BATCH_S = 8, 2  # and about how long a task takes, so that progress shows
CLOSE_S = 5


class Channel(NamedTuple):
    """A matcher, and what it is given of each sample."""

    job: MatchJob
    source: SampleSet


class Matching:
    """Runs tasks for one TEST. Call `open` first, and `aclose` in the end."""

    def __init__(
        self,
        setup: TechnologySetup,
        source: SampleSet,
        thread: OwnerThread,
        on_templates: Callable[[int, int], Awaitable[None]],
    ) -> None:
        self._setup, self._source = setup, source
        self._on_templates = on_templates  # takes how many samples are done, and of how many
        self._pool: Pool | None = None
        self._known_to_work: set[str] = set()  # jobs, by key
        self.thread = thread  # for whatever blocks
        self.jobs = [
            MatchJob(secrets.token_hex(8), each.matcher, setup.timeout_s) for each in setup.matchers
        ]
        self.samples = source.samples
        self.of_subject: dict[int, list[int]] = defaultdict(list)
        for number, sample in enumerate(source.samples):
            self.of_subject[sample.subject].append(number)

    @property
    def job(self) -> MatchJob:
        """That of the only matcher, where modalities do not have one each."""
        (job,) = self.jobs
        return job

    @property
    def pool(self) -> Pool:
        assert self._pool
        return self._pool

    async def open(self) -> list[MatcherIdentity]:
        """Starts the pool, and returns the identity that each matcher must have on every worker."""
        cluster = self._setup.cluster
        if cluster:
            self.jobs = [
                replace(job, matcher=await self.thread.call(job.matcher.for_cluster))
                for job in self.jobs
            ]
        self._pool = (
            await self.thread.call(Cluster, cluster) if cluster else Pool(self._setup.workers)
        )
        found = [await self._pool.submit(match_tasks.identify, job) for job in self.jobs]
        self.jobs = [replace(j, identity=own) for j, own in zip(self.jobs, found, strict=True)]
        return found

    async def aclose(self) -> None:
        if self._pool:
            thread = OwnerThread("biorig-closing")  # the other may be in the midst of a read
            release = partial(match_tasks.release, [job.key for job in self.jobs])
            closed = thread.call(self._pool.close, release)
            thread.stop()
            await asyncio.wait([closed], timeout=CLOSE_S)

    async def templates(
        self,
        task: Callable[[MatchJob, Batch[Sample | str]], Made],
        numbers: Sequence[int],
        channel: Channel | None = None,
    ) -> AsyncGenerator[tuple[Sequence[int], Made]]:
        """Yields the numbers of some of these samples with what a task made of them, until all."""
        job, source = channel or Channel(self.job, self._source)
        done, began = 0, monotonic()

        def pace() -> float:
            return max(FIRST_BATCH, BATCH_S * done / (monotonic() - began + 0.01) / self.pool.slots)

        due = self._batches(source.samples, numbers, pace)
        async with aclosing(self.map(partial(task, job), due)) as batches:
            async for taken, made in batches:
                await self.thread.call(source.refuse_changes, taken)
                if job.key not in self._known_to_work:
                    await self._refuse_breakdown(job, source, made)
                self._known_to_work.add(job.key)
                done += len(taken)
                await self._on_templates(done, len(numbers))
                yield taken, made

    async def depends_on_names(self, channel: Channel) -> bool:
        """Tells whether a spot check finds that the files' names bear on the matcher's results."""
        job, source = channel
        if not (job.matcher.sees_names and source.corpus):
            return False
        subjects = spot_checks.spread(list(self.of_subject.values()), spot_checks.FOR_NAMES)
        for turn, own in enumerate(subjects):
            # References and probes by turns, each with its mate and a stranger.
            numbers = (own[0], own[-1]) if turn % 2 else (own[-1], own[0])
            batch = await self.thread.call(_read, source, [*numbers, subjects[turn - 1][0]])
            if await self.pool.submit(spot_checks.depends_on_name, job, batch):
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

    async def _refuse_breakdown(self, job: MatchJob, source: SampleSet, first: Made) -> None:
        """Pauses if the matcher breaks down over every sample, as a wrong installation does."""
        usable = Batch([each for each in first if each is not None][:2])
        if await self.pool.submit(spot_checks.gives_a_score, job, usable):
            return
        numbers = spot_checks.spread(range(len(self.samples)), spot_checks.FOR_BREAKDOWN)
        for number in numbers:
            own = self.of_subject[self.samples[number].subject]
            mate = own[own.index(number) - 1]
            batch = await self.thread.call(_read, source, [number, mate])
            if not (how := await self.pool.submit(spot_checks.breakdown, job, batch)):
                return
        raise Pause(
            f"{how} on every one of {len(numbers)} samples from all over the corpus; "
            "check how it is installed, then resume"
        )

    def failures(self, usable: Set[int], tries: int, every_pair: bool) -> Failures:
        """Returns the failures to enrol and, where no score shows them, those to acquire."""
        enrolments = [
            (self.samples[each[0]].person, usable.isdisjoint(each[:tries]))
            for each in self.of_subject.values()
        ]
        if not every_pair:
            return Failures(enrolments)
        return Failures(
            enrolments, [(s.person, n not in usable) for n, s in enumerate(self.samples)]
        )

    def given(self, sample: CorpusSample) -> Sample | str:
        """Returns a sample as a task takes it: by its path, if the workers can read that."""
        return sample.file if sample.file and self.pool.sees_files else sample.read()

    def _batches(
        self, samples: Sequence[CorpusSample], numbers: Sequence[int], pace: Callable[[], float]
    ) -> Iterator[tuple[list[int], Batch[Sample | str]]]:
        """Yields batches that grow smaller, so that no core waits long for the last."""
        taken: list[int] = []
        given: list[Sample | str] = []
        size, most = 0, pace()
        for done, number in enumerate(numbers, 1):
            item = self.given(samples[number])
            taken.append(number)
            given.append(item)
            size += 0 if isinstance(item, str) else len(item.data)
            share = (len(numbers) - done) // (4 * self.pool.slots)
            if len(taken) >= min(BATCH, share, most) or size >= BATCH_BYTES:
                yield taken, Batch(given)
                taken, given, size, most = [], [], 0, pace()


def _read(source: SampleSet, numbers: Sequence[int]) -> Batch[Sample]:
    return Batch([source.samples[number].read() for number in numbers])


def with_matcher(prepared: Prepared, choice: MatcherChoice, identity: MatcherIdentity) -> Prepared:
    """Returns the event with a matcher's options, and what it says of itself."""
    matcher = choice.matcher
    return structs.replace(
        prepared,
        matcher=choice.frozen(),
        facts={"kind": choice.kind, **{str(k): str(v) for k, v in identity.facts.items()}},
        threshold=choice.least_accepted(identity),
        distance=bool(matcher.gives_distances),
        simulated=bool(matcher.simulated),
    )
