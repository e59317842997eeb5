"""Runs one technology TEST, from wherever its journal stands to its counts."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing, closing
from dataclasses import astuple
from hashlib import sha256
from typing import Any

from msgspec.structs import replace

from biorig.errors import BadInput, BiorigError
from biorig.files.corpus import CorpusTable
from biorig.method.events import Counted, Prepared, Scored
from biorig.method.profile.quota import make_up
from biorig.method.state.technology import TechnologyProgress
from biorig.plugin import BenchFault, OwnerThread, Pause
from biorig.plugin.faults import logged
from biorig.plugin.isolation import ChildProcess
from biorig.runner.recorder import Recorder, now
from biorig.runner.recovery import pause_if_changed
from biorig.runner.technology import census, intake, sources
from biorig.runner.technology.census import GROUPS, Census
from biorig.runner.technology.counts import ScoreCounter
from biorig.runner.technology.cross_comparison import CrossComparison
from biorig.runner.technology.failures import TRIES, Failures
from biorig.runner.technology.fusion.comparison import FusedComparison
from biorig.runner.technology.fusion.presentations import Presentations
from biorig.runner.technology.matching import Channel, Matching, with_matcher
from biorig.runner.technology.matrix_comparison import MatrixComparison
from biorig.runner.technology.score_blocks import SCORES, stored_blocks
from biorig.runner.technology.setup import TechnologySetup
from biorig.runner.technology.simulated_scores import SimulatedScores
from biorig.store.journal import blobs

LOOK_EVERY_S = 0.1
_GROUPING = "the grouping of the corpus's people"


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
        self._groups: bytes | None = None  # of its people, to be stored as it is prepared
        self._thread = OwnerThread("biorig-technology")
        self._writing = asyncio.Lock()  # no two commits meet, and none is cancelled

    async def run(self, meanwhile: Callable[[], Awaitable[None]]) -> None:
        """Runs the TEST. It awaits `meanwhile`, which may raise Pause, often between commits."""
        working = asyncio.create_task(self._work())
        try:
            while not (await asyncio.wait([working], timeout=LOOK_EVERY_S))[0]:
                async with self._writing:
                    await meanwhile()
            working.result()
        finally:
            async with self._writing:
                working.cancel()
            await asyncio.wait([working])
            self._thread.stop()

    async def _work(self) -> None:
        try:
            if self._table and self._table.is_scored:
                await self._import_scores(self._table)
                await self._count(Failures())
            else:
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

    async def _commit(self, hurried: bool = False) -> None:
        async with self._writing:
            await self._recorder.commit(hurried=hurried)

    def _scores_of(self, table: CorpusTable) -> sources.VendorScores | SimulatedScores:
        if table.simulator:
            return SimulatedScores(table.simulator, self._test, self._evaluation.profile)
        return intake.vendor_scores(self._setup, self._test)

    async def _import_scores(self, table: CorpusTable) -> None:
        scores = await self._thread.call(self._scores_of, table)
        prepared = replace(
            await self._prepared_event(scores.source, scores),
            threshold=scores.threshold,
            distance=scores.distance,
            blocks=scores.blocks,
        )
        if not self._earlier_start(prepared):
            self._note_prepared(prepared)
        for number in range(scores.blocks):
            if number not in self._progress.scored:
                await self._store_block(number, await self._thread.call(scores.block, number))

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
        kind = "images" if self._table else "samples"
        prepared = await self._prepared_event(kind, source)
        prepared = replace(prepared, samples=len(source.samples))
        fusing, how = None, (self._tries, test.pairs == "all")
        async with aclosing(Matching(self._setup, source, self._thread)) as matching:
            identities = await matching.open()
            if choice:
                prepared = with_matcher(prepared, choice, *identities)
            else:
                assert isinstance(source, Presentations)
                fusing = FusedComparison(matching, source, *how)
                prepared = fusing.with_matchers(prepared, identities)
            await self._score(matching, prepared, fusing)
            for channel in fusing.channels if fusing else [Channel(matching.job, source)]:
                self._reads_names |= await matching.depends_on_names(channel)
        assert self._progress.prepared
        failures = matching.failures(set(self._progress.prepared.references), *how)
        return fusing.with_subsystems(failures, self._progress.prepared) if fusing else failures

    async def _score(
        self, matching: Matching, prepared: Prepared, fusing: FusedComparison | None
    ) -> None:
        """Stores the blocks that are due."""
        progress, earlier = self._progress, self._earlier_start(prepared)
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
            self._note_prepared(replace(prepared, at=now()))
            for number, block in enumerate(blocks):
                self._note_block(number, block)
            await self._commit()
        # Where blocks grow, the small ones come last, so that no core waits long.
        numbers = reversed(range((earlier or prepared).blocks))
        due = [number for number in numbers if number not in progress.scored]
        async with aclosing(comparison.score(due)) as scored:
            async for number, block in scored:
                await self._store_block(number, block)

    async def _prepared_event(
        self, kind: str, source: sources.SampleSet | sources.VendorScores | SimulatedScores
    ) -> Prepared:
        quotas = self._evaluation.profile.quota
        algorithms = await self._thread.call(intake.algorithms, self._setup, self._test)
        shares = make_up(quotas, list(source.people))
        oddities = {} if isinstance(source, SimulatedScores) else source.oddities(quotas)
        self._groups, of_quotas = await self._thread.call(self._groups_of, source)
        return Prepared(
            now(),
            self._test.id,
            kind,
            source.digest,
            make_up=tuple(map(astuple, shares)),
            synthetic=bool(algorithms),
            algorithms=algorithms,
            oddities={oddity.value: len(names) for oddity, names in oddities.items() if names},
            groups=_digest(self._groups),
            quota_groups=_digest(of_quotas),
        )

    def _groups_of(
        self, source: sources.SampleSet | sources.VendorScores | SimulatedScores
    ) -> tuple[bytes | None, bytes | None]:
        """Returns the people's groups as they are stored, and a corpus's in the quotas alone."""
        profile = self._evaluation.profile
        if isinstance(source, sources.SampleSet) and self._test.samples_of:
            return census.of_crew(profile, source.subjects), None
        if not isinstance(source, SimulatedScores):
            census.refuse_gaps(profile, self._test, source.people)
        found = Census.of(profile.quota, self._test, source.people)
        return found.packed(), found.packed(quota.column for quota in profile.quota)

    def _note_prepared(self, prepared: Prepared) -> None:
        self._recorder.note(prepared)
        self._attach(GROUPS, self._groups)

    def _attach(self, kind: str, body: bytes | None) -> None:
        """Stores what the last event holds the digest of, in that event's commit."""
        journal, seq = self._recorder.journal, self._evaluation.seq
        if body is not None:
            journal.attach(blobs.adding_scores(journal.key, self._test.id, kind, seq, body))

    def _earlier_start(self, prepared: Prepared) -> Prepared | None:
        """Returns this TEST's earlier start, if it still holds. Raises Pause on any change."""
        tests = self._evaluation.technology.values()
        for other in (each.prepared for each in tests if each.prepared and each.prepared.matcher):
            if prepared.matcher:  # the TOE is one and the same in every TEST
                _refuse_changes("the matcher", other, prepared, "matcher", "facts", "threshold")
        if on_bench := self._evaluation.identity:  # where a bench's own matcher has worked live
            facts = {f"matcher_{key}": fact for key, fact in prepared.facts.items()}
            if prepared.fusion:  # whose parts' facts begin with their modality
                facts |= {
                    k.replace(".", ".matcher_", 1): v for k, v in prepared.facts.items() if "." in k
                }
            pause_if_changed("the matcher", {k: on_bench.get(k, facts[k]) for k in facts}, facts)
        if self._table and not self._table.simulator:
            self._refuse_another_corpus(prepared)
        if not (earlier := self._progress.prepared):
            return None
        if self._test.samples_of and earlier.digest != prepared.digest:
            return None
        _refuse_changes(
            "the corpus", earlier, prepared, "source", "digest", "threshold", "distance"
        )
        if earlier.groups and self._table:
            _refuse_changes(_GROUPING, earlier, prepared, "groups")
        return earlier

    def _refuse_another_corpus(self, prepared: Prepared) -> None:
        """Raises Pause unless the corpus is as its other TESTs had it.

        Or the files that went badly in one could be taken out, or their people be moved to another
        group, before the next.
        """
        name = (self._test.corpus or "").lower()
        for each in self._evaluation.technology.values():
            if each.prepared and (each.test.corpus or "").lower() == name:
                _refuse_changes("the corpus", each.prepared, prepared, "digest")
                if each.prepared.quota_groups:
                    _refuse_changes(_GROUPING, each.prepared, prepared, "quota_groups")

    async def _store_block(self, number: int, block: bytes) -> None:
        self._note_block(number, block)
        await self._commit(hurried=True)

    def _note_block(self, number: int, block: bytes) -> None:
        self._recorder.note(Scored(now(), self._test.id, number, sha256(block).hexdigest()))
        self._attach(SCORES, block)

    async def _count(self, failures: Failures) -> None:
        prepared = self._progress.prepared
        assert prepared
        await self._commit()
        people = await self._thread.call(Census.stored, self._recorder.journal, self._progress)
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
        tries = failures.packed() if failures.enrolments else None
        counts |= {"reads_names": self._reads_names, "tries": _digest(tries)}
        self._recorder.note(Counted(now(), self._test.id, **counts))
        self._attach(TRIES, tries)


def _digest(body: bytes | None) -> str | None:
    return None if body is None else sha256(body).hexdigest()


def _refuse_changes(what: str, was: Prepared, is_now: Prepared, *fields: str) -> None:
    before, after = ({name: getattr(each, name) for name in fields} for each in (was, is_now))
    pause_if_changed(what, before, after)
