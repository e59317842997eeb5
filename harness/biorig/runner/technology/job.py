"""Runs one technology TEST, from wherever its journal stands to its counts."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from typing import Protocol

from msgspec.structs import replace

from biorig.errors import BadInput, BiorigError
from biorig.files.corpus import CorpusTable
from biorig.method.events import Prepared
from biorig.method.state.technology import TechnologyProgress
from biorig.plugin import BenchFault, OwnerThread, Pause
from biorig.plugin.faults import logged
from biorig.runner.recorder import Recorder
from biorig.runner.technology import freezing
from biorig.runner.technology.block_store import stored_blocks
from biorig.runner.technology.census import Census
from biorig.runner.technology.ledger import Ledger
from biorig.runner.technology.setup import TechnologySetup

LOOK_EVERY_S = 0.1


class GivenScores(freezing.Source, Protocol):
    """A corpus that brings its scores."""

    source: str
    threshold: float | None
    distance: bool
    blocks: int

    def block(self, number: int) -> bytes: ...


class TechnologyJob(ABC):
    """What the TESTs of matchers and of detectors have in common."""

    def __init__(
        self, recorder: Recorder, setup: TechnologySetup, progress: TechnologyProgress
    ) -> None:
        self._recorder = recorder
        self._evaluation = recorder.evaluation
        self._setup = setup
        self._progress = progress
        self._test = test = progress.test
        self._table = setup.corpora[test.corpus.lower()] if test.corpus else None
        self._reads_names = False
        self._thread = OwnerThread("biorig-technology")
        self._ledger = Ledger(recorder, test.id)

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
            else:
                await self._score_samples()
            await self._ledger.commit()
            journal, progress = self._recorder.journal, self._progress
            people = await self._thread.call(Census.journalled, journal, self._evaluation, progress)
            assert progress.prepared
            await self._count(progress.prepared, people, stored_blocks(journal, progress))
        except BadInput as error:  # its text has paths and ids, which are not for the journal
            logging.getLogger("biorig").error("%s", error)
            raise Pause("a file of the corpus was refused; correct it, then resume") from error
        except BenchFault as fault:
            raise Pause(f"{fault}; mend that, then resume") from fault
        except BiorigError:
            raise
        except Exception as error:
            raise Pause(f"the work failed with {logged(error)}; resume to go on") from error

    @abstractmethod
    def _scores_of(self, table: CorpusTable) -> GivenScores: ...

    @abstractmethod
    async def _score_samples(self) -> None:
        """Freezes the corpus and the TOE, and stores the blocks that are due."""

    @abstractmethod
    async def _count(self, prepared: Prepared, people: Census, blocks: Iterator[bytes]) -> None:
        """Notes the TEST's counts."""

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

    async def _frozen(self, kind: str, source: freezing.Source) -> tuple[Prepared, bytes | None]:
        given = self._evaluation.profile, self._setup, self._test, kind, source
        return await self._thread.call(freezing.of_corpus, *given)
