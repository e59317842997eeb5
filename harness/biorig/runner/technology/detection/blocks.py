"""Packs a detector's scores, each with what its file is. Everything is a number, never a name."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from biorig.method.events import Prepared
from biorig.method.state.technology import TechnologyProgress
from biorig.runner.technology.block_store import stored_blocks
from biorig.runner.technology.census import Census, numbers_in
from biorig.stats.arrays import Numbers
from biorig.stats.comparisons import Comparisons, Grouping, Labels
from biorig.store.journal.journal import Journal

NONE = -1  # in place of a SUBJECT or an instrument that is not named
BONA_FIDE = 0  # in place of a species, which are numbered from 1

ROW = np.dtype(
    [
        ("sample", "<i4"),
        ("subject", "<i4"),
        ("person", "<i4"),
        ("species", "<i2"),
        ("instrument", "<i4"),
        ("score", "<f8"),  # the TOE's own, or NaN for no response
        ("seconds", "<f4"),  # that a response took, or NaN
        ("is_absent", "?"),  # from a vendor's scores
        ("is_copy", "?"),  # of an earlier file, or a vendor's row, with the same label
    ]
)
Rows = NDArray[Any]


def blank(count: int) -> Rows:
    """Returns numbered rows of bona fide files that have no score yet."""
    rows = np.zeros(count, ROW)
    rows["sample"], rows["instrument"] = np.arange(count), NONE
    rows["score"] = rows["seconds"] = np.nan
    return rows


def pack(rows: Rows) -> bytes:
    np.save(file := BytesIO(), rows, allow_pickle=False)
    return file.getvalue()


def unpack(blocks: Iterable[bytes]) -> Rows:
    """Returns the rows of these blocks, in the corpus's order."""
    rows = np.concatenate([blank(0), *(np.load(BytesIO(block)) for block in blocks)])
    return rows[np.argsort(rows["sample"])]


def comparisons_of(rows: Rows, prepared: Prepared) -> Comparisons:
    """Returns the scores, with their people as the references. Their numbers are the names."""
    people = numbered(rows["person"])
    return Comparisons(
        rows["score"].copy(),
        rows["species"] == BONA_FIDE,
        people,
        species=Labels(rows["species"].astype(np.int32), ["", *prepared.species]),
        distance=prepared.distance,
        pad=True,
    )


def stored(journal: Journal, progress: TechnologyProgress) -> Comparisons:
    """Returns a counted TEST's scores, with the groups of its bona fide people."""
    assert progress.prepared
    rows = unpack(stored_blocks(journal, progress))
    scores = comparisons_of(rows, progress.prepared)
    described = np.unique(rows["person"][scores.mated])
    groups = {}
    for column, own in Census.stored(journal, progress).given_out(described, progress.test).items():
        names: Sequence[str] = ["", *filter(None, own.names)]
        codes = np.zeros(len(numbers_in(scores)), np.int32)
        codes[described] = np.array([*map(names.index, own.names)])[own.codes[described]]
        groups[column] = Grouping(Labels(codes[rows["person"]] * scores.mated, names))
    return replace(scores, search=numbered(rows["sample"]), groups=groups)


def numbered(numbers: Numbers) -> Labels:
    """Returns labels that have the numbers both as their codes and as their names."""
    return Labels(numbers.copy(), [f"{n:07}" for n in range(numbers.max(initial=0) + 1)])
