"""Has the matcher compare every probe with the references, pair by pair."""

from collections.abc import AsyncGenerator, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from biorig.method.events import Prepared
from biorig.plugin import Pause
from biorig.runner.technology import match_tasks, score_blocks
from biorig.runner.technology.match_tasks import Gallery, Probe
from biorig.runner.technology.matching import Matching
from biorig.runner.technology.trying_again import differ, other_scores
from biorig.runner.technology.workers import Batch

BATCH = 8  # probes in a block, at most
BLOCK_SCORES = 20_000  # or about this many scores: what a kill can cost for each core

_PAIR = ["probe_sample", "reference_sample"]


class CrossComparison:
    """One TEST's comparisons: `begin` or `resume`, and then `score`."""

    def __init__(self, matching: Matching, tries: int, every_pair: bool) -> None:
        self._matching, self._tries, self._every_pair = matching, tries, every_pair
        self._samples, self._of_subject = matching.samples, matching.of_subject
        self._templates: dict[int, bytes] = {}  # of the references. They are never stored.
        self._blocks: list[Sequence[int]] = []

    async def begin(self, prepared: Prepared) -> tuple[Prepared, list[bytes]]:
        """Makes the references. Returns the whole event, and the blocks that go with it: none."""
        if self._every_pair:
            await self._extract(range(len(self._samples)))
        for turn in range(0 if self._every_pair else self._tries):
            left = (own for own in self._of_subject.values() if not self._templates.keys() & own)
            await self._extract([own[turn] for own in left if turn < len(own)])
        self._blocks = blocks_of_probes(self._of_subject, self._templates, self._every_pair)
        references = tuple(sorted(self._templates))
        return replace(prepared, references=references, blocks=len(self._blocks)), []

    async def resume(self, earlier: Prepared, stored: Iterator[bytes]) -> None:
        """Makes the references again, and one probe's scores, which must be as they were."""
        await self._extract(earlier.references)
        if len(self._templates) < len(earlier.references):
            raise Pause("a reference that gave a template before gives none now; resume")
        self._blocks = blocks_of_probes(self._of_subject, self._templates, self._every_pair)
        if block := await self._matching.thread.call(next, stored, None):
            before = score_blocks.unpack([block]).frame.drop_nans("score")
            probes = before["probe_sample"].head(1).to_list()
            async for _, again in self._score((each, [each]) for each in probes):
                pairs = before.join(score_blocks.unpack([again]).frame, _PAIR)
                if differ(*pairs["score", "score_right"].to_numpy().T):
                    raise other_scores("the matcher")

    def score(self, due: Iterable[int]) -> AsyncGenerator[tuple[int, bytes]]:
        """Yields each block's number and packed scores, as it ends."""
        return self._score((number, self._blocks[number]) for number in due)

    def _score(
        self, blocks: Iterable[tuple[int, Sequence[int]]]
    ) -> AsyncGenerator[tuple[int, bytes]]:
        matching, numbers = self._matching, sorted(self._templates)
        whose = np.array([self._samples[n][:2] for n in numbers], np.int32).reshape(-1, 2)
        gallery = Gallery([self._templates[n] for n in numbers], np.array(numbers), *whose.T)
        batches = ((number, self._batch(probes)) for number, probes in blocks)
        task = partial(match_tasks.score, matching.job)
        return matching.map(task, batches, matching.pool.share(gallery))

    async def _extract(self, samples: Sequence[int]) -> None:
        """Makes references of those of these samples that give a template."""
        async for numbers, made in self._matching.templates(match_tasks.enrol, samples):
            found = zip(numbers, made, strict=True)
            self._templates |= {n: template for n, template in found if template is not None}

    def _batch(self, numbers: Sequence[int]) -> Batch[Probe]:
        probes = []
        for number in numbers:
            sample = self._samples[number]
            own = self._of_subject[sample.subject]
            image = None if self._every_pair else sample.read()
            earlier = own[: own.index(number)] if self._every_pair else ()
            probes.append(Probe(number, sample.subject, sample.person, image, earlier))
        return Batch(probes)


def blocks_of_probes(
    of_subject: Mapping[int, list[int]], references: Collection[int], every_pair: bool
) -> list[Sequence[int]]:
    """Returns the probes of each block. Failed tries at enrolling are no probes."""
    probes: list[int] = []
    for each in of_subject.values():
        first = next((turn for turn, number in enumerate(each) if number in references), len(each))
        probes += each if every_pair else each[first + 1 :]
    size = max(1, min(BLOCK_SCORES // max(len(references), 1), max(BATCH, len(probes) // 2_000)))
    return [probes[at : at + size] for at in range(0, len(probes), size)]
