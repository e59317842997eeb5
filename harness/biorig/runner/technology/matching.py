"""A matcher at work on a set of samples, in a pool."""

import secrets
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence, Set
from contextlib import aclosing
from functools import partial
from time import monotonic
from typing import NamedTuple, cast

from msgspec import structs

from biorig.method.events import Prepared
from biorig.plugin import MatcherIdentity, OwnerThread, Sample
from biorig.plugin.matcher import MatcherChoice
from biorig.runner.technology import spot_checks
from biorig.runner.technology.dispatcher import Dispatcher
from biorig.runner.technology.failures import Failures
from biorig.runner.technology.match_tasks import MatchJob
from biorig.runner.technology.setup import TechnologySetup
from biorig.runner.technology.sources import CorpusSample, SampleSet
from biorig.runner.technology.trying_again import FOR_BREAKDOWN, broken_down, spread
from biorig.runner.technology.workers import Batch

Made = list[bytes | None]

BATCH, BATCH_BYTES = 512, 4 << 20  # the most samples in a task, and about their size
FIRST_BATCH, BATCH_S = 8, 2  # and about how long a task takes, so that progress shows


class Channel(NamedTuple):
    """A matcher, and what it is given of each sample."""

    job: MatchJob
    source: SampleSet


class Matching(Dispatcher[MatchJob]):
    """Runs a TEST's tasks for its matcher, or for each of those that it fuses."""

    def __init__(
        self,
        setup: TechnologySetup,
        source: SampleSet,
        thread: OwnerThread,
        on_templates: Callable[[int, int], Awaitable[None]],
    ) -> None:
        matchers = (each.matcher for each in setup.matchers)
        jobs = [MatchJob(secrets.token_hex(8), each, setup.timeout_s) for each in matchers]
        super().__init__(setup, jobs, thread)
        self._source = source
        self._on_templates = on_templates  # takes how many samples are done, and of how many
        self._known_to_work: set[str] = set()  # jobs, by key
        self.samples = source.samples
        self.of_subject: dict[int, list[int]] = defaultdict(list)
        for number, sample in enumerate(source.samples):
            self.of_subject[sample.subject].append(number)

    async def open(self) -> list[MatcherIdentity]:
        return cast("list[MatcherIdentity]", await self.start())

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
        subjects = spread(list(self.of_subject.values()), spot_checks.FOR_NAMES)
        for turn, own in enumerate(subjects):
            # References and probes by turns, each with its mate and a stranger.
            numbers = (own[0], own[-1]) if turn % 2 else (own[-1], own[0])
            batch = await self.thread.call(_read, source, [*numbers, subjects[turn - 1][0]])
            if await self.pool.submit(spot_checks.depends_on_name, job, batch):
                return True
        return False

    async def _refuse_breakdown(self, job: MatchJob, source: SampleSet, first: Made) -> None:
        """Pauses if the matcher breaks down over every sample, as a wrong installation does."""
        usable = Batch([each for each in first if each is not None][:2])
        if await self.pool.submit(spot_checks.gives_a_score, job, usable):
            return
        numbers = spread(range(len(self.samples)), FOR_BREAKDOWN)
        for number in numbers:
            own = self.of_subject[self.samples[number].subject]
            mate = own[own.index(number) - 1]
            batch = await self.thread.call(_read, source, [number, mate])
            if not (how := await self.pool.submit(spot_checks.breakdown, job, batch)):
                return
        raise broken_down(how, len(numbers))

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
