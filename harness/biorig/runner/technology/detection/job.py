"""Runs a technology TEST of attack detection."""

from collections.abc import Iterator
from contextlib import aclosing

from msgspec.structs import replace

from biorig.files.corpus import CorpusTable
from biorig.method.events import Prepared
from biorig.runner.recorder import now
from biorig.runner.technology import freezing, intake
from biorig.runner.technology.block_store import stored_blocks
from biorig.runner.technology.census import Census
from biorig.runner.technology.detection import blocks
from biorig.runner.technology.detection.blocks import Rows
from biorig.runner.technology.detection.counts import DetectionCounter
from biorig.runner.technology.detection.detecting import Detecting
from biorig.runner.technology.detection.roll import Roll
from biorig.runner.technology.failures import Failures
from biorig.runner.technology.job import GivenScores, TechnologyJob


class DetectorJob(TechnologyJob):
    _roll: Roll  # once the corpus is read

    def _scores_of(self, table: CorpusTable) -> GivenScores:
        if table.simulator:
            from biorig.runner.technology.detection.simulated import SimulatedDetections

            made_up = SimulatedDetections(table.simulator, self._test, self._evaluation.profile)
            self._roll = made_up.roll
            return made_up
        supplied = intake.vendor_detections(self._setup, self._test)
        self._roll = supplied.roll
        return supplied

    async def _frozen(self, kind: str, source: freezing.Source) -> tuple[Prepared, bytes | None]:
        prepared, groups = await super()._frozen(kind, source)
        species = self._roll.spelt_for(self._test)
        return replace(prepared, samples=len(self._roll.rows), species=species), groups

    async def _score_samples(self) -> None:
        choice, progress = self._setup.detector, self._progress
        assert choice
        source = await self._thread.call(intake.detector_files, self._setup, self._test)
        self._roll = source.roll
        prepared, groups = await self._frozen("images", source)
        async with aclosing(Detecting(self._setup, choice.detector, source, self._thread)) as work:
            (identity,) = await work.start()
            prepared = replace(
                prepared,
                matcher=choice.frozen(),
                facts={"kind": choice.kind, **{str(k): str(v) for k, v in identity.facts.items()}},
                threshold=choice.threshold,
                distance=choice.higher == "attack",
                simulated=choice.detector.simulated,
                blocks=work.blocks,
            )
            earlier = freezing.earlier_start(self._evaluation, prepared)
            await work.refuse_breakdown()
            if earlier:
                await work.refuse_other_scores(await self._stored())
            else:
                self._ledger.note_prepared(replace(prepared, at=now()), groups)
                await self._ledger.commit()
            count = (earlier or prepared).blocks
            due = [number for number in range(count) if number not in progress.scored]
            async with aclosing(work.score(due, count)) as scored:
                async for number, block in scored:
                    await self._ledger.store_block(number, block)
            await self._ledger.commit()
            self._reads_names = await work.depends_on_names(await self._stored())

    async def _stored(self) -> Rows:
        stored = stored_blocks(self._recorder.journal, self._progress)
        return await self._thread.call(blocks.unpack, stored)

    async def _count(self, prepared: Prepared, people: Census, blocks: Iterator[bytes]) -> None:
        counter = DetectionCounter(self._evaluation.profile, self._test, prepared, people)
        counts = await self._thread.call(counter.count, blocks)
        self._ledger.note_counted(counts | {"reads_names": self._reads_names}, Failures())
