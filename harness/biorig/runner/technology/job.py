"""Runs one technology TEST, from wherever its journal stands to its counts."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing, closing
from time import monotonic
from typing import Any

from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from biorig.errors import BadInput, BiorigError
from biorig.files.corpus import CorpusTable
from biorig.method.events import Prepared
from biorig.method.state.technology import TechnologyProgress
from biorig.plugin import BenchFault, OwnerThread, Pause
from biorig.plugin.faults import logged
from biorig.plugin.isolation import ChildProcess
from biorig.runner.recorder import Recorder, now
from biorig.runner.technology import freezing, intake, sources
from biorig.runner.technology.census import Census
from biorig.runner.technology.counts import ScoreCounter
from biorig.runner.technology.cross_comparison import CrossComparison
from biorig.runner.technology.failures import Failures
from biorig.runner.technology.fusion.comparison import FusedComparison
from biorig.runner.technology.fusion.presentations import Presentations
from biorig.runner.technology.ledger import Ledger
from biorig.runner.technology.matching import Channel, Matching, with_matcher
from biorig.runner.technology.matrix_comparison import MatrixComparison
from biorig.runner.technology.score_blocks import stored_blocks
from biorig.runner.technology.setup import TechnologySetup
from biorig.runner.technology.simulated_scores import SimulatedScores

LOOK_EVERY_S = 0.1
TELL_EVERY_S = 10  # how far the making of templates has come


class TechnologyJob:
    def __init__(
        self, recorder: Recorder, setup: TechnologySetup, progress: TechnologyProgress
    ) -> None:
        self._recorder = recorder
        self._evaluation = recorder.evaluation
        self._setup = setup
        self._progress = progress
        self._test = test = progress.test
        self._table = setup.corpora[test.corpus.lower()] if test.corpus else None
        self._tries = self._evaluation.profile.max_enrolment_attempts
        self._reads_names = False
        self._thread = OwnerThread("biorig-technology")
        self._ledger = Ledger(recorder, test.id)
        self._told_at = monotonic()

    async def run(self, meanwhile: Callable[[], Awaitable[None]]) -> None:
        """Runs the TEST. It awaits `meanwhile`, which may raise Pause, often between commits."""
        working = asyncio.create_task(self._work())
        try:
            while not (await asyncio.wait([working], timeout=LOOK_EVERY_S))[0]:
                async with self._ledger.writing:
                    await meanwhile()
            working.result()
        finally:
            async with self._ledger.writing:
                working.cancel()
            await asyncio.wait([working])
            self._thread.stop()

    async def _work(self) -> None:
        try:
            if self._table and self._table.is_scored:
                await self._import_scores(self._table)
                await self._count(Failures())
            else:
                # Each core has a block of its own, and threads that wait would spin.
                with threadpool_limits(1, "blas"):
                    await self._count(await self._compare())
        except BadInput as error:  # its text has paths and ids, which are not for the journal
            logging.getLogger("biorig").error("%s", error)
            raise Pause("a file of the corpus was refused; correct it, then resume") from error
        except BenchFault as fault:
            raise Pause(f"{fault}; mend that, then resume") from fault
        except BiorigError:
            raise
        except Exception as error:
            raise Pause(f"the work failed with {logged(error)}; resume to go on") from error

    def _scores_of(self, table: CorpusTable) -> sources.VendorScores | SimulatedScores:
        if table.simulator:
            return SimulatedScores(table.simulator, self._test, self._evaluation.profile)
        return intake.vendor_scores(self._setup, self._test)

    async def _import_scores(self, table: CorpusTable) -> None:
        scores = await self._thread.call(self._scores_of, table)
        prepared, groups = await self._frozen(scores.source, scores)
        prepared = replace(
            prepared, threshold=scores.threshold, distance=scores.distance, blocks=scores.blocks
        )
        if not freezing.earlier_start(self._evaluation, prepared):
            self._ledger.note_prepared(prepared, groups)
        for number in range(scores.blocks):
            if number not in self._progress.scored:
                block = await self._thread.call(scores.block, number)
                await self._ledger.store_block(number, block)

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

    async def _frozen(self, kind: str, source: freezing.Source) -> tuple[Prepared, bytes | None]:
        given = self._evaluation.profile, self._setup, self._test, kind, source
        return await self._thread.call(freezing.of_corpus, *given)

    async def _tell(self, done: int, samples: int) -> None:
        if monotonic() - self._told_at >= TELL_EVERY_S:
            self._told_at = monotonic()
            await self._ledger.store_extracted(done, samples)

    async def _count(self, failures: Failures) -> None:
        prepared = self._progress.prepared
        assert prepared
        await self._ledger.commit()
        where = self._recorder.journal, self._evaluation, self._progress
        people = await self._thread.call(Census.journalled, *where)
        counter = ScoreCounter(self._evaluation.profile, self._test, prepared, failures, people)
        blocks = stored_blocks(self._recorder.journal, self._progress)

        def count(child: ChildProcess) -> Any:
            for block in blocks:
                child.call("add", block)
            return child.call("count")

        if await self._thread.call(counter.takes_all, blocks):
            counts = await self._thread.call(counter.count)
        else:  # apart, so that it can be stopped, and its memory is given back
            with closing(ChildProcess("the counting of scores", counter)) as child:
                counts = await self._thread.call(count, child)
        self._ledger.note_counted(counts | {"reads_names": self._reads_names}, failures)
