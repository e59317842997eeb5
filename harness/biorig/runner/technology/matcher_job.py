"""Runs a technology TEST of a matcher."""

from collections.abc import Iterator
from contextlib import aclosing, closing
from time import monotonic
from typing import Any

from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from biorig.files.corpus import CorpusTable
from biorig.method.events import Prepared
from biorig.method.state.technology import TechnologyProgress
from biorig.plugin import Pause
from biorig.plugin.isolation import ChildProcess
from biorig.runner.recorder import Recorder, now
from biorig.runner.technology import freezing, intake, sources
from biorig.runner.technology.block_store import stored_blocks
from biorig.runner.technology.census import Census
from biorig.runner.technology.counts import ScoreCounter
from biorig.runner.technology.cross_comparison import CrossComparison
from biorig.runner.technology.failures import Failures
from biorig.runner.technology.fusion.comparison import FusedComparison
from biorig.runner.technology.fusion.presentations import Presentations
from biorig.runner.technology.job import TechnologyJob
from biorig.runner.technology.matching import Channel, Matching, with_matcher
from biorig.runner.technology.matrix_comparison import MatrixComparison
from biorig.runner.technology.setup import TechnologySetup
from biorig.runner.technology.simulated_scores import SimulatedScores
from biorig.runner.technology.vendor_scores import VendorScores

TELL_EVERY_S = 10  # how far the making of templates has come


class MatcherJob(TechnologyJob):
    def __init__(
        self, recorder: Recorder, setup: TechnologySetup, progress: TechnologyProgress
    ) -> None:
        super().__init__(recorder, setup, progress)
        self._tries = self._evaluation.profile.max_enrolment_attempts
        self._failures = Failures()
        self._told_at = monotonic()

    def _scores_of(self, table: CorpusTable) -> VendorScores | SimulatedScores:
        if table.simulator:
            return SimulatedScores(table.simulator, self._test, self._evaluation.profile)
        return intake.vendor_scores(self._setup, self._test)

    async def _score_samples(self) -> None:
        with threadpool_limits(1, "blas"):  # each core has a block, and waiting threads would spin
            self._failures = await self._compare()

    async def _compare(self) -> Failures:
        """Scores the samples. Returns the failures to enrol and, if no score shows them, FTAs."""
        test, evaluation, choice = self._test, self._evaluation, self._setup.matcher
        if self._table:
            source = await self._thread.call(intake.samples, self._setup, test)
        else:
            assert choice
            origin = test.samples_of, evaluation, self._recorder.journal
            source = await self._thread.call(sources.of_scenario, *origin)
            for excess in intake.excesses(source, test, bool(choice.matcher.metric)):
                raise Pause(excess)
        prepared, groups = await self._frozen("images" if self._table else "samples", source)
        prepared = replace(prepared, samples=len(source.samples))
        fusing, how = None, (self._tries, test.pairs == "all")
        async with aclosing(Matching(self._setup, source, self._thread, self._tell)) as matching:
            identities = await matching.open()
            if choice:
                prepared = with_matcher(prepared, choice, *identities)
            else:
                assert isinstance(source, Presentations)
                fusing = FusedComparison(matching, source, *how)
                prepared = fusing.with_matchers(prepared, identities)
            await self._score(matching, prepared, groups, fusing)
            for channel in fusing.channels if fusing else [Channel(matching.job, source)]:
                self._reads_names |= await matching.depends_on_names(channel)
        assert self._progress.prepared
        failures = matching.failures(set(self._progress.prepared.references), *how)
        return fusing.with_subsystems(failures, self._progress.prepared) if fusing else failures

    async def _score(
        self,
        matching: Matching,
        prepared: Prepared,
        groups: bytes | None,
        fusing: FusedComparison | None,
    ) -> None:
        """Stores the blocks that are due."""
        progress, earlier = self._progress, freezing.earlier_start(self._evaluation, prepared)
        if earlier and len(progress.scored) == earlier.blocks:
            return
        comparison: CrossComparison | MatrixComparison | FusedComparison
        if fusing:
            comparison = fusing
        elif earlier.unusable is not None if earlier else matching.job.matcher.metric:
            comparison = MatrixComparison(matching, self._test, self._tries, self._setup.keep)
        else:
            comparison = CrossComparison(matching, self._tries, self._test.pairs == "all")
        if earlier:
            await comparison.resume(earlier, stored_blocks(self._recorder.journal, progress))
        else:
            prepared, blocks = await comparison.begin(prepared)
            self._ledger.note_prepared(replace(prepared, at=now()), groups)
            for number, block in enumerate(blocks):
                self._ledger.note_block(number, block)
            await self._ledger.commit()
        # Where blocks grow, the small ones come last, so that no core waits long.
        numbers = reversed(range((earlier or prepared).blocks))
        due = [number for number in numbers if number not in progress.scored]
        async with aclosing(comparison.score(due)) as scored:
            async for number, block in scored:
                await self._ledger.store_block(number, block)

    async def _tell(self, done: int, samples: int) -> None:
        if monotonic() - self._told_at >= TELL_EVERY_S:
            self._told_at = monotonic()
            await self._ledger.store_extracted(done, samples)

    async def _count(self, prepared: Prepared, people: Census, blocks: Iterator[bytes]) -> None:
        how = self._evaluation.profile, self._test, prepared, self._failures, people
        counter = ScoreCounter(*how)

        def count(child: ChildProcess) -> Any:
            for block in blocks:
                child.call("add", block)
            return child.call("count")

        if await self._thread.call(counter.takes_all, blocks):
            counts = await self._thread.call(counter.count)
        else:  # apart, so that it can be stopped, and its memory is given back
            with closing(ChildProcess("the counting of scores", counter)) as child:
                counts = await self._thread.call(count, child)
        self._ledger.note_counted(counts | {"reads_names": self._reads_names}, self._failures)
