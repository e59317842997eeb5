"""What stands for the non-mated rows that a thinned table leaves out: counts, and who met whom."""

import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass, replace
from typing import Self

import msgspec
import numpy as np

from biorig.errors import BadInput
from biorig.stats.arrays import Flags, Floats, Numbers
from biorig.stats.bounds import pairs_of

MAX_PACKED_BYTES = 1 << 30


@dataclass(frozen=True, eq=False)
class Crossing:
    """Every probe against every reference of another person, as counts for each person."""

    probes: Numbers
    references: Numbers
    once: bool = False  # two samples meet just once: the later person's is the probe

    def at(self, people: Numbers) -> Self:
        """Returns it for these people alone, numbered anew."""
        return replace(self, probes=self.probes[people], references=self.references[people])

    def among(self, probes: Flags, references: Flags | None) -> Self:
        """Returns the part in which only these people give the probes, and those the references."""
        return replace(
            self,
            probes=self.probes * probes,
            references=self.references if references is None else self.references * references,
        )

    @property
    def tries(self) -> int:
        return int(self.probes @ self._met(self.references))

    @property
    def units(self) -> int:
        """The number of unordered pairs of people who met."""
        probes, references = self.probes > 0, self.references > 0
        both_ways = 0 if self.once else pairs_of(int((probes & references).sum()))
        return int(self._met(references.astype(np.int64))[probes].sum()) - both_ways

    def of_units(self, sides: list[Numbers]) -> Numbers:
        """Returns the tries of each of these pairs of people."""
        earlier, later = sides
        tries = self.probes[later] * self.references[earlier]
        return tries if self.once else tries + self.probes[earlier] * self.references[later]

    def of_people(self) -> Numbers:
        """Returns the tries that each person is in, on either side."""
        met_by = self._met(self.probes[::-1])[::-1]
        return self.probes * self._met(self.references) + self.references * met_by

    def between(self, group: Numbers, size: int) -> Numbers:
        """Returns the tries of each group's references (rows) with each group's probes."""
        met = (self.probes * self._met(self.references * (group == each)) for each in range(size))
        return np.array([np.bincount(group, each, size) for each in met], np.int64)

    def weighed(self, weights: Numbers) -> Floats:
        """Returns each crew's tries, from how often each person (row) is drawn into it."""
        drawn = weights.astype(float)
        everyone = (self.probes @ drawn) * (self.references @ drawn)
        own = (self.probes * self.references) @ np.square(drawn, out=drawn)
        return np.asarray((everyone - own) / (1 + self.once))

    def _met(self, samples: Numbers) -> Numbers:
        """Returns how many of these samples a probe of each person meets."""
        return np.asarray((samples.cumsum() if self.once else samples.sum()) - samples)


@dataclass(frozen=True, eq=False)
class Rest:
    """The non-mated similarities below a floor, counted between rising edges.

    Wherever a figure may lie, each mated score is an edge, and so is the next number after it.
    There the counts give every corner of the DET curve exactly.
    """

    crossing: Crossing  # of all the non-mated scores, kept or not
    edges: Floats  # the last one is the floor
    counts: Numbers  # from each edge to below the next
    sample: Floats  # a few of all the non-mated similarities, for drawing them
    rank: int = 0  # each probe's best rival is kept, and up to so many that beat its mate

    @property
    def floor(self) -> float:
        return float(self.edges[-1])

    def count(self, similarities: Floats) -> Numbers:
        """Returns how many of these lie between each two edges."""
        return np.diff(np.sort(similarities).searchsorted(self.edges))

    def among(self, probes: Flags, references: Flags | None) -> Self:
        """Returns it for some people's rows. Whose scores lie below the floor is not known."""
        crossing = self.crossing.among(probes, references)
        return replace(self, crossing=crossing, edges=self.edges[-1:], counts=self.counts[:0])

    def packed(self) -> str:
        """Returns it as text, for a file's metadata."""
        crossing = self.crossing
        fields = _Packed(
            crossing.probes.astype("<i8").tobytes(),
            crossing.references.astype("<i8").tobytes(),
            self.counts.astype("<i8").tobytes(),
            self.edges.astype("<f8").tobytes(),
            self.sample.astype("<f8").tobytes(),
            crossing.once,
            self.rank,
        )
        return b64encode(zlib.compress(msgspec.msgpack.encode(fields), 1)).decode()

    @classmethod
    def unpacked(cls, text: str) -> Self:
        """Returns what `packed` gave this text for."""
        try:
            data = zlib.decompressobj().decompress(b64decode(text), MAX_PACKED_BYTES)
            fields = msgspec.msgpack.decode(data, type=_Packed)
            probes, references, counts = (
                np.frombuffer(each, "<i8")
                for each in (fields.probes, fields.references, fields.counts)
            )
            edges, sample = (np.frombuffer(each, "<f8") for each in (fields.edges, fields.sample))
        except (ValueError, zlib.error) as error:
            raise BadInput(_DAMAGED) from error
        is_sound = (
            len(probes) == len(references)
            and len(edges) == len(counts) + 1
            and (np.diff(edges) > 0).all()
            and all((each >= 0).all() for each in (probes, references, counts))
        )
        if not is_sound:
            raise BadInput(_DAMAGED)
        return cls(Crossing(probes, references, fields.once), edges, counts, sample, fields.rank)


_DAMAGED = "the counts of the scores that it leaves out are damaged; export it again"


class _Packed(msgspec.Struct):
    """Stores hold this, so its fields keep their names for good. Arrays are little-endian."""

    probes: bytes
    references: bytes
    counts: bytes
    edges: bytes
    sample: bytes
    once: bool
    rank: int
