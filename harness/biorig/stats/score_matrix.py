"""The non-mated scores of embeddings, a tile of their matrix at a time.

A matrix product in single precision is quick, but its last digits depend on the machine and on
the tile. So it only sifts. Each score that is kept, or that is so near an edge that it might be
counted on the wrong side, is found again by `embeddings.scores`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from biorig.stats import embeddings
from biorig.stats.arrays import Flags, Floats, Numbers
from biorig.stats.embeddings import Metric, Vectors
from biorig.stats.rest import Rest

COLUMNS = 2048  # references in a tile
NUMBERS_AT_ONCE = 1 << 16  # of one side's vectors in double precision, so that they stay in cache
BUCKETS = 1 << 17
FAR = 4  # times the distance from the centre that nine vectors in ten are within
_SQUEEZE = 512  # of the logarithm of a great distance, so that no rough score is beyond _WIDEST
_WIDEST = 4
_IN_DOUBT = 0


class Side(NamedTuple):
    """The probes or the references, in the order of their people."""

    vectors: Vectors
    people: Numbers

    def at(self, rows: slice | Numbers) -> "Side":
        return Side(self.vectors[rows], self.people[rows])


class Cells(NamedTuple):
    """Some of the matrix: places among the probes and the references, and their similarities."""

    rows: Numbers
    columns: Numbers
    similarity: Floats

    def at(self, places: NDArray[Any]) -> "Cells":
        return Cells(self.rows[places], self.columns[places], self.similarity[places])

    @classmethod
    def joined(cls, *parts: "Cells") -> "Cells":
        nothing = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0)
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Space:
    """Turns vectors so that a product of two, their *rough* score, rises with their similarity.

    That is their cosine; or minus half their squared distance, once they lie within a unit ball.
    A few *far* ones are left outside it, or they would take the precision from all the others.
    """

    metric: Metric
    margin: float  # by how much a rough score may be off
    centre: Floats
    radius: float = 1

    @classmethod
    def around(cls, metric: Metric, vectors: Vectors, usable: Flags) -> Self:
        # Rounding errors add up like a random walk; this is more than ten times their spread.
        margin = (4 + math.sqrt(vectors.shape[1])) * float(np.finfo(np.float32).eps)
        if metric == "cosine" or not usable.any():
            return cls(metric, margin, np.zeros(0))
        rows = np.flatnonzero(usable)
        centre = np.median(vectors[rows[:: len(rows) // 256 + 1]].astype(float), axis=0)
        reach = np.concatenate([embeddings.scores(metric, p, centre) for p in _parts(vectors)])
        is_near = usable & (reach <= FAR * np.quantile(reach[usable], 0.9))
        return cls(metric, 2 * margin, centre, 1.001 * reach[is_near].max() or 1)

    @property
    def sign(self) -> int:
        """What turns a score into a similarity, and back."""
        return 1 if self.metric == "cosine" else -1

    def similarities(self, probes: Vectors, references: Vectors) -> Floats:
        return self.sign * embeddings.scores(self.metric, probes, references)

    def between(
        self, probes: Vectors, rows: Numbers, references: Vectors, columns: Numbers
    ) -> Cells:
        """Returns the similarities of these pairs."""
        found, step = np.empty(len(rows)), max(1, NUMBERS_AT_ONCE // probes.shape[1])
        for at in range(0, len(rows), step):
            part = slice(at, at + step)
            found[part] = self.similarities(probes[rows[part]], references[columns[part]])
        return Cells(rows.astype(np.int32), columns.astype(np.int32), found)

    def factors(self, vectors: Vectors, of_probes: bool) -> Vectors:
        """Returns one side of the product. A far vector has only zeros."""
        return np.concatenate([self._factors(part, of_probes) for part in _parts(vectors)])

    def rough(self, similarity: Any) -> Any:
        if self.metric == "cosine":
            return similarity
        half_square = np.square(np.clip(similarity, -1e50, 1e50) / self.radius) / 2
        beyond = np.log(np.maximum(half_square / 2, 1)) / _SQUEEZE
        return np.sign(similarity) * (np.minimum(half_square, 2) + beyond)

    def similarity(self, rough: Any) -> Any:
        if self.metric == "cosine":
            return rough
        size = np.abs(rough)
        half_square = np.minimum(size, 2) * np.exp(_SQUEEZE * np.maximum(size - 2, 0))
        return np.sign(rough) * self.radius * np.sqrt(2 * half_square)

    def _factors(self, vectors: Vectors, of_probes: bool) -> Vectors:
        wide = vectors.astype(float)
        if self.metric == "cosine":
            wide /= np.sqrt(np.vecdot(wide, wide))[:, None]
            return wide.astype(np.float32)
        wide = (wide - self.centre) / self.radius
        ends = -np.vecdot(wide, wide) / 2, np.ones(len(wide))
        factors = np.column_stack([wide, *(ends if of_probes else ends[::-1])])
        factors[ends[0] < -0.5] = 0
        return factors.astype(np.float32)


def _parts(vectors: Vectors) -> Iterator[Vectors]:
    step = max(1, 2 * NUMBERS_AT_ONCE // vectors.shape[1])
    return (vectors[at : at + step] for at in range(0, len(vectors), step))


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    """Compares probes with all the references of other people or, `once`, of earlier people."""

    space: Space
    references: Side
    once: bool

    def whole(self, probes: Side) -> Cells:
        """Returns every score."""
        parts = []
        for row, (vector, first, last) in enumerate(
            zip(probes.vectors, *self._barred(probes), strict=True)
        ):
            columns = np.r_[:first, last : len(self.references.people)].astype(np.int32)
            found = [self.space.similarities(vector, part) for part in self._wide]
            rows = np.full(len(columns), row, np.int32)
            parts.append(Cells(rows, columns, np.concatenate(found)[columns]))
        return Cells.joined(*parts)

    def rough(self, probes: Side) -> NDArray[np.float32]:
        """Returns every rough score."""
        parts = (tile[tile > -np.inf] for _, tile in self._tiles(probes))
        return np.concatenate([np.empty(0, np.float32), *parts])

    def thinned(self, probes: Side, mates: Floats, plan: Rest) -> tuple[Cells, Numbers]:
        """Returns the scores that a plan keeps, and the counts between its edges.

        `mates` are the similarities of the probes with their own references, for 1:N.
        """
        space, sieve = self.space, _Sieve(self.space, plan)
        rivals = _Rivals(space, mates, plan.rank) if plan.rank else None
        counts, kept = np.zeros_like(plan.counts), []

        def exactly(first: int, rows: Numbers, columns: Numbers) -> Cells:
            return space.between(probes.vectors, rows, self.references.vectors, first + columns)

        for first, tile in self._tiles(probes):
            sure, doubtful = sieve.sift(tile)
            found = exactly(first, *doubtful)
            if (np.abs(space.rough(found.similarity) - tile[doubtful]) > space.margin / 2).any():
                wider = replace(space, margin=4 * space.margin)  # these errors do not cancel out
                return replace(self, space=wider).thinned(probes, mates, plan)
            is_kept = found.similarity >= plan.floor
            counts += sure + plan.count(found.similarity[~is_kept])
            kept.append(found.at(is_kept))
            if rivals:
                rivals.add(exactly(first, *rivals.candidates(tile)))
        if rivals:
            kept.append(rivals.best.at(rivals.best.similarity < plan.floor))
        return Cells.joined(*kept), counts

    def _tiles(self, probes: Side) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Yields each tile's first column and its rough scores. A pair that is barred has -inf."""
        space = self.space
        own, (starts, ends) = space.factors(probes.vectors, True), self._barred(probes)
        needed = starts.max() if self.once else len(self._factors)
        memory = np.empty(len(own) * min(COLUMNS, needed), np.float32)
        for first in range(0, needed, COLUMNS):
            others = self._factors[first : min(first + COLUMNS, needed)]
            tile = memory[: len(own) * len(others)].reshape(len(own), -1)
            np.matmul(own, others.T, out=tile)
            if space.metric == "euclidean":  # whose last two factors are 0 only for a far vector
                vectors = self.references.vectors[first : first + len(others)]
                for row in np.flatnonzero(~own[:, -2:].any(axis=1)):
                    tile[row] = space.rough(space.similarities(probes.vectors[row], vectors))
                for at in np.flatnonzero(~others[:, -2:].any(axis=1)):
                    tile[:, at] = space.rough(space.similarities(probes.vectors, vectors[at]))
            for row in np.flatnonzero((starts < first + len(others)) & (ends > first)):
                tile[row, max(starts[row] - first, 0) : ends[row] - first] = -np.inf
            yield first, tile

    def _barred(self, probes: Side) -> tuple[Numbers, Numbers]:
        """Returns where the references that each probe does not meet begin and end."""
        people = self.references.people
        starts = people.searchsorted(probes.people)
        if self.once:
            return starts, np.full_like(starts, len(people))
        return starts, people.searchsorted(probes.people, "right")

    @cached_property
    def _factors(self) -> Vectors:
        return self.space.factors(self.references.vectors, False)

    @cached_property
    def _wide(self) -> list[Any]:
        return [part.astype(float) for part in _parts(self.references.vectors)]


class _Sieve:
    """Tells by a table between which edges a rough score lies, or that it is in doubt."""

    def __init__(self, space: Space, plan: Rest) -> None:
        edges, margin = np.clip(space.rough(plan.edges), -_WIDEST, _WIDEST), space.margin
        self._lowest = np.float32(edges[0] - margin)
        self._scale = np.float32(BUCKETS / (edges[-1] + margin - self._lowest))
        starts = self._lowest + np.arange(BUCKETS + 1) / float(self._scale)
        slack = margin + 1 / float(self._scale)  # finding a bucket rounds too
        before = edges.searchsorted(starts - slack)
        is_clear = before == edges.searchsorted(starts + 1 / float(self._scale) + slack, "right")
        self._bins = np.where(is_clear & (before < len(edges)), before, _IN_DOUBT).astype(np.int32)
        self._size = len(edges)

    def sift(self, tile: NDArray[np.float32]) -> tuple[Numbers, tuple[Numbers, Numbers]]:
        """Returns the counts that are sure, and the rows and columns of the scores in doubt."""
        places = np.flatnonzero(tile >= self._lowest)
        buckets = np.minimum((tile.take(places) - self._lowest) * self._scale, BUCKETS)
        bins = self._bins.take(buckets.astype(np.intp))
        counts = np.bincount(bins, minlength=self._size)[1:]
        return counts, np.divmod(places[bins == _IN_DOUBT], tile.shape[1])


class _Rivals:
    """Each probe's best non-mated score so far, and up to `rank` that are not below its mate's."""

    def __init__(self, space: Space, mates: Floats, rank: int) -> None:
        self._space, self._mates, self._rank = space, mates, rank
        self._top = np.full(len(mates), -np.inf)  # rough
        self._to_beat = space.rough(mates).copy()  # the mate, or the last of enough better ones
        self.best = Cells.joined()

    def candidates(self, tile: NDArray[np.float32]) -> tuple[Numbers, Numbers]:
        """Returns the rows and columns of the scores that might be among them."""
        tops = tile.max(axis=1)
        self._top = np.maximum(self._top, tops)
        least = np.minimum(self._top, self._to_beat) - 2 * self._space.margin
        rows = np.flatnonzero((tops >= least) & (tops > -np.inf))
        found = np.flatnonzero(tile[rows] >= least[rows, None].astype(np.float32))
        places, columns = np.divmod(found, tile.shape[1])
        return rows[places], columns

    def add(self, found: Cells) -> None:
        both = Cells.joined(self.best, found)
        both = both.at(np.lexsort([-both.similarity, both.rows]))
        place = np.arange(len(both.rows)) - both.rows.searchsorted(both.rows)
        is_ahead = (both.similarity >= self._mates[both.rows]) & (place < self._rank)
        last = both.at(is_ahead & (place == self._rank - 1))
        self._to_beat[last.rows] = self._space.rough(last.similarity)
        self.best = both.at(is_ahead | (place == 0))
