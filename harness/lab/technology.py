"""The scores of a technology TEST."""

from io import BytesIO
from pathlib import Path

import polars as pl

from harness.errors import BadInput
from harness.lab import DEFAULT_STORE
from harness.lab.holding import reading
from harness.lab.names import one_of
from harness.lab.output import write_whole
from harness.runner.technology import tables
from harness.runner.technology.stored import stored_blocks
from harness.stats.comparisons import Comparisons
from harness.store.store import StoreLike


def _frame(id_: str, store: StoreLike, test: str) -> tuple[pl.DataFrame, bool]:
    with reading(id_, store) as record:
        tests = record.evaluation.technology
        progress = tests[one_of("technology TEST", test, tests)]
        if not (progress.prepared and progress.counted):
            raise BadInput(f"TEST {test!r} has not been counted yet; run it first")
        return tables.unpack(stored_blocks(record.journal, progress)), progress.prepared.distance


def comparisons(id_: str, store: StoreLike = DEFAULT_STORE, *, test: str) -> Comparisons:
    """For `harness.lab.scores.measure`, and for plots."""
    return tables.comparisons_of(*_frame(id_, store, test))


def export_scores(id_: str, store: StoreLike = DEFAULT_STORE, *, test: str, out: str | Path) -> int:
    """A Parquet file that `biorig scores` reads. People and samples are numbers. Gives its rows."""
    (frame, is_distance), out = _frame(id_, store, test), Path(out)
    if out.exists():
        raise BadInput(f"{out}: that name is taken; give another")
    table = frame.select(
        "mated", "score", reference="reference_person", probe="probe_person", search="probe_sample"
    )
    table.rename({"score": "distance"} if is_distance else {}).write_parquet(data := BytesIO())
    write_whole(out, data.getvalue())
    return len(table)
