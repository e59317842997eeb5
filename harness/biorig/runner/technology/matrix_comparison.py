"""Compares embeddings as blocks of a matrix. The matcher only makes them.

The first blocks have the mated rows, and each later one the non-mated rows of some probes.
"""

import logging
from collections import Counter
from collections.abc import AsyncGenerator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from biorig.method.events import Prepared
from biorig.method.profile.technology_test import TechnologyTest
from biorig.plugin import Pause
from biorig.runner.technology import match_tasks, score_blocks
from biorig.runner.technology.block_store import BLOCK_ROWS
from biorig.runner.technology.matching import Matching
from biorig.runner.technology.trying_again import differ, other_scores
from biorig.runner.technology.workers import Batch
from biorig.stats import embeddings, thinning
from biorig.stats.arrays import Flags, Floats, Numbers
from biorig.stats.embeddings import Vectors
from biorig.stats.rest import Crossing, Rest
from biorig.stats.score_matrix import ScoreMatrix, Side, Space

ROWS = 1024  # probes in a block that is thinned
LEAST_RANK = 20  # to which a CMC can be drawn


@dataclass(frozen=True)
class Gallery:
    """What every block needs."""

    matrix: ScoreMatrix
    samples: Numbers  # the references'
    plan: Rest | None  # None where every score is kept


class Probes(NamedTuple):
    side: Side
    samples: Numbers
    subjects: Numbers
    mates: Floats  # the similarity of each with its own reference, where it has just one

    def at(self, rows: slice) -> "Probes":
        return Probes(self.side.at(rows), self.samples[rows], self.subjects[rows], self.mates[rows])


def score(gallery: Gallery, batch: Batch[Probes]) -> bytes:
    """Returns a block of non-mated scores."""
    matrix, (probes,) = gallery.matrix, batch.items
    if gallery.plan:
        cells, counts = matrix.thinned(probes.side, probes.mates, gallery.plan)
    else:
        cells, counts = matrix.whole(probes.side), None
    whose = (each[cells.rows] for each in (probes.samples, probes.subjects, probes.side.people))
    against = (each[cells.columns] for each in (gallery.samples, matrix.references.people))
    scores = matrix.space.sign * cells.similarity
    return score_blocks.pack([score_blocks.rows(*whose, *against, False, scores)], counts=counts)


def _as_vectors(metric: embeddings.Metric, templates: list[bytes]) -> tuple[Vectors, Flags]:
    """Returns a row for each template, and which are usable: those of the commonest length."""
    number = np.dtype(embeddings.NUMBER)
    sizes = Counter(len(each) for each in templates if each and not len(each) % number.itemsize)
    size = max(sorted(sizes), key=sizes.__getitem__, default=number.itemsize)
    fits, blank = np.array([len(each) == size for each in templates], bool), bytes(size)
    if odd := sum(map(bool, templates)) - fits.sum():
        logging.getLogger("biorig").warning(
            "%d samples count as failures, since their vectors do not have %d numbers as most do",
            odd,
            size // number.itemsize,
        )
    joined = bytearray().join(each if len(each) == size else blank for each in templates)
    vectors = np.frombuffer(joined, number).reshape(len(templates), size // number.itemsize)
    usable = fits & embeddings.are_usable(metric, vectors)
    vectors[~usable] = 0
    return vectors, usable


class MatrixComparison:
    """One TEST's comparisons: `begin` or `resume`, and then `score`."""

    def __init__(self, matching: Matching, test: TechnologyTest, tries: int, keep: int) -> None:
        self._matching, self._test, self._tries, self._keep = matching, test, tries, keep
        self._every_pair = test.pairs == "all"
        metric = matching.job.matcher.metric
        assert metric
        self._metric = metric
        whose = np.array([sample[:2] for sample in matching.samples], np.int32).reshape(-1, 2)
        self._subject, self._person = whose.T

    async def begin(self, prepared: Prepared) -> tuple[Prepared, list[bytes]]:
        """Makes the embeddings. Returns the whole event, and the blocks that go with it."""
        vectors, usable = await self._extract(range(len(self._subject)))
        return await self._matching.thread.call(self._begin, prepared, vectors, usable)

    async def resume(self, earlier: Prepared, stored: Iterator[bytes]) -> None:
        """Makes the embeddings again. A sample that was of no use gets no second try."""
        wanted = np.setdiff1d(np.arange(len(self._subject)), earlier.unusable or ())
        vectors, usable = await self._extract(wanted.tolist())
        if not usable[wanted].all():
            raise Pause("a sample that gave a template before gives none now; resume")
        *_, mated = await self._matching.thread.call(self._arrange, vectors, usable)
        first = score_blocks.unpack([await self._matching.thread.call(next, stored)])
        before = self._matrix.space.sign * first.frame["score"].to_numpy()
        if differ(before, mated[: len(before)]):
            raise other_scores("the matcher")
        self._plan = first.rest

    def score(self, due: Iterable[int]) -> AsyncGenerator[tuple[int, bytes]]:
        """Yields each block's number and packed scores, as it ends."""
        gallery = self._matching.pool.share(Gallery(self._matrix, self._references, self._plan))
        starts = self._starts()
        batches = (
            (number, Batch([self._probes.at(slice(start, start + starts.step))]))
            for number in due
            for start in [starts[number - self._mated_blocks]]
        )
        return self._matching.map(score, batches, gallery)

    async def _extract(self, samples: Sequence[int]) -> tuple[Vectors, Flags]:
        made = [b""] * len(self._subject)
        async for numbers, found in self._matching.templates(match_tasks.extract, samples):
            for number, template in zip(numbers, found, strict=True):
                made[number] = template or b""
        return await self._matching.thread.call(_as_vectors, self._metric, made)

    def _begin(
        self, prepared: Prepared, vectors: Vectors, usable: Flags
    ) -> tuple[Prepared, list[bytes]]:
        later, earlier, similarity = self._arrange(vectors, usable)
        sides = self._probes.side, self._matrix.references
        people = self._person.max(initial=0) + 1
        probes, references = (np.bincount(side.people, minlength=people) for side in sides)
        crossing, self._plan = Crossing(probes, references, self._every_pair), None
        if crossing.tries > self._keep:
            mated = similarity[np.isfinite(similarity)]
            needs = self._needs(prepared.threshold)
            self._plan = thinning.plan(self._matrix, sides[0], crossing, mated, needs)
        sign = self._matrix.space.sign
        blocks = []
        for number in range(self._mated_blocks):
            rows = slice(number * BLOCK_ROWS, (number + 1) * BLOCK_ROWS)
            probe, person = later[rows], self._person[later[rows]]
            columns = probe, self._subject[probe], person, earlier[rows], person, True
            part = score_blocks.rows(*columns, sign * similarity[rows])
            blocks.append(score_blocks.pack([part], plan=None if number else self._plan))
        whole = replace(
            prepared,
            references=tuple(sorted(self._references.tolist())),
            blocks=len(blocks) + len(self._starts()),
            unusable=tuple(np.flatnonzero(~usable).tolist()),
            floor=sign * self._plan.floor if self._plan else None,
        )
        return whole, blocks

    def _arrange(self, vectors: Vectors, usable: Flags) -> tuple[Numbers, Numbers, Floats]:
        """Sets out the two sides. Returns each mated pair's samples, and its similarity."""
        references, later, earlier = self._mated_pairs(usable)
        space = Space.around(self._metric, vectors, usable)
        similarity = np.full(len(later), np.nan)
        both = usable[later] & usable[earlier]
        similarity[both] = space.between(vectors, later[both], vectors, earlier[both]).similarity
        self._references, self._mated_blocks = references, max(-(-len(later) // BLOCK_ROWS), 1)
        side = Side(vectors[references], self._person[references])
        self._matrix = ScoreMatrix(space, side, self._every_pair)
        if self._every_pair:
            self._probes = Probes(side, references, self._subject[references], np.zeros(0))
        else:
            probes = later[both]
            side = Side(vectors[probes], self._person[probes])
            self._probes = Probes(side, probes, self._subject[probes], similarity[both])
        return later, earlier, similarity

    def _mated_pairs(self, usable: Flags) -> tuple[Numbers, Numbers, Numbers]:
        """Returns the references, and each mated pair's later and earlier sample, by person."""
        order = np.lexsort([self._subject, self._person])
        place, subject = np.arange(len(order)), self._subject[order]
        first = np.maximum.accumulate(place * (np.diff(subject, prepend=-1) != 0))
        turn = place - first
        if self._every_pair:
            later = place.repeat(turn)
            earlier = first[later] + np.arange(len(later)) - (turn.cumsum() - turn)[later]
            return order[usable[order]], order[later], order[earlier]
        enrolled = np.full(len(order), len(order))  # the reference's place, by its SUBJECT's first
        may_enrol = usable[order] & (turn < self._tries)
        np.minimum.at(enrolled, first[may_enrol], place[may_enrol])
        own = enrolled[first]
        return order[place == own], order[place > own], order[own[place > own]]

    def _needs(self, threshold: float | None) -> thinning.Needs:
        criteria = [each for each in self._test.criteria if each.moves_threshold]
        ranks = self._test.searched_ranks
        return thinning.Needs(
            np.inf if threshold is None else self._matrix.space.sign * threshold,
            [each.at_fmr for each in criteria],
            [each.at_fmr for each in criteria if each.confidence],
            max(*ranks, LEAST_RANK) if ranks else 0,
            self._keep,
        )

    def _starts(self) -> range:
        """Returns the first probe of each block of non-mated scores."""
        size = ROWS if self._plan else max(BLOCK_ROWS // 4 // max(len(self._references), 1), 1)
        return range(0, len(self._probes.samples), size)
