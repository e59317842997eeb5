"""Packs blocks of scores as Parquet. Samples, SUBJECTs and people are numbers, never names."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from io import BytesIO
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from biorig.errors import UnsoundJournal
from biorig.method.state.technology import TechnologyProgress
from biorig.stats.comparisons import Comparisons, Labels
from biorig.store.journal import blobs
from biorig.store.journal.journal import Journal

SCORES = "scores"

Columns = dict[str, NDArray[Any]]

_TYPES = {
    "probe_sample": np.int32,
    "probe_subject": np.int32,
    "probe_person": np.int32,
    "reference_sample": np.int32,
    "reference_person": np.int32,
    "mated": np.bool_,
    "score": np.float64,
}


def rows(*columns: ArrayLike) -> Columns:
    """Returns columns, given in the order above. A single value stands for every row."""
    whole = np.broadcast_arrays(*map(np.atleast_1d, columns))
    return {
        name: column.astype(kind)
        for (name, kind), column in zip(_TYPES.items(), whole, strict=True)
    }


def pack(parts: Sequence[Columns]) -> bytes:
    frame = pl.DataFrame({name: np.concatenate([p[name] for p in parts]) for name in _TYPES})
    frame.write_parquet(file := BytesIO())
    return file.getvalue()


def unpack(blocks: Iterable[bytes]) -> pl.DataFrame:
    frames = [pl.read_parquet(block) for block in blocks]
    return pl.concat(frames) if frames else pl.DataFrame(rows(*[[]] * len(_TYPES)))


def comparisons_of(frame: pl.DataFrame, distance: bool) -> Comparisons:
    probe, reference = (frame[f"{side}_person"].to_numpy() for side in ("probe", "reference"))
    present = np.flatnonzero(np.bincount(np.append(probe, reference)))
    names = [f"{number:07}" for number in present]
    code = np.zeros(present.max(initial=0) + 1, np.int32)
    code[present] = np.arange(len(present))
    return Comparisons(
        frame["score"].to_numpy(),
        frame["mated"].to_numpy(),
        Labels(code[reference], names),
        Labels(code[probe], names),
        search=Labels(frame["probe_sample"].to_numpy(), ()),
        distance=distance,
    )


def stored_blocks(journal: Journal, progress: TechnologyProgress) -> Iterator[bytes]:
    """Yields a TEST's blocks in order, each checked against its event."""
    for _, (seq, scored) in sorted(progress.scored.items()):
        block = blobs.read_scores(journal, scored.test, SCORES, seq) or b""
        if sha256(block).hexdigest() != scored.digest:
            raise UnsoundJournal(f"the scores of event {seq} are missing or altered")
        yield block
