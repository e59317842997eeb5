"""Packs blocks of scores as Parquet. Samples, SUBJECTs and people are numbers, never names."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec import json
from numpy.typing import ArrayLike, NDArray

from biorig.method.state.technology import TechnologyProgress
from biorig.runner.technology.block_store import stored_blocks
from biorig.runner.technology.census import Census
from biorig.runner.technology.detection import blocks as detection_blocks
from biorig.stats.arrays import Numbers
from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.rest import Rest
from biorig.store.journal.journal import Journal

_PLAN, _COUNTS = "biorig.plan", "biorig.counts"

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


def pack(
    parts: Sequence[Columns], plan: Rest | None = None, counts: Numbers | None = None
) -> bytes:
    """Returns a block. Of thinned scores, the first has the `plan`, and later ones `counts`."""
    frame = pl.DataFrame({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
    notes = {_PLAN: plan.packed()} if plan else {}
    notes |= {} if counts is None else {_COUNTS: json.encode(counts.tolist()).decode()}
    frame.write_parquet(file := BytesIO(), metadata=notes)
    return file.getvalue()


class Table(NamedTuple):
    """A TEST's rows, and what stands for those that were not kept."""

    frame: pl.DataFrame
    rest: Rest | None = None


def unpack(blocks: Iterable[bytes]) -> Table:
    frames, rest = [pl.DataFrame(rows(*[[]] * len(_TYPES)))], None
    for block in blocks:
        frames.append(pl.read_parquet(block))
        rest = rest_with(rest, block)
    return Table(pl.concat(frames[1:] or frames, rechunk=True), rest)


def rest_with(rest: Rest | None, block: bytes) -> Rest | None:
    """Returns what stands for the rows that were not kept, with those of one more block."""
    rest = rest or plan_in(block)
    if rest and (counts := pl.read_parquet_metadata(block).get(_COUNTS)):
        return replace(rest, counts=rest.counts + np.array(json.decode(counts), np.int64))
    return rest


def plan_in(block: bytes) -> Rest | None:
    packed = pl.read_parquet_metadata(block).get(_PLAN)
    return Rest.unpacked(packed) if packed else None


def comparisons_of(table: Table, distance: bool) -> Comparisons:
    """Returns the scores, with a code for each person who has any. Their numbers are the names."""
    frame, rest = table
    probe, reference = (frame[f"{side}_person"].to_numpy() for side in ("probe", "reference"))
    crossed = np.flatnonzero(rest.crossing.of_people()) if rest else np.empty(0, np.int32)
    present = np.flatnonzero(np.bincount(np.concatenate([probe, reference, crossed])))
    names = [f"{number:07}" for number in present.tolist()]
    code = np.zeros(present.max(initial=0) + 1, np.int32)
    code[present] = np.arange(len(present))
    return Comparisons(
        frame["score"].to_numpy(),
        frame["mated"].to_numpy(),
        Labels(code[reference], names),
        Labels(code[probe], names),
        search=Labels(frame["probe_sample"].to_numpy(), ()),
        distance=distance,
        rest=rest and replace(rest, crossing=rest.crossing.at(present)),
    )


def stored(journal: Journal, progress: TechnologyProgress) -> Comparisons:
    """Returns a counted TEST's scores, with its people's groups."""
    assert progress.prepared
    if progress.test.judges_pad:
        return detection_blocks.stored(journal, progress)
    scores = comparisons_of(unpack(stored_blocks(journal, progress)), progress.prepared.distance)
    return Census.stored(journal, progress).beside(scores, progress.test)
