"""Exports a technology TEST's scores, a block at a time, in a form that gives its figures again."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, get_args

from biorig.errors import BadInput, NotAllowed
from biorig.lab.core.output import output_folder
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.exports import MAX_SHEET_ROWS
from biorig.method.state.technology import TechnologyProgress
from biorig.store.journal.replay import fold

Form = Literal["parquet", "csv", "tsv", "xlsx"]


def offered(stored: StoredEvaluation) -> dict[str, list[Form]]:
    """Returns the forms that can hold each counted TEST's scores."""
    with stored.loaded() as loaded:
        return {
            test: [form for form in get_args(Form) if not _obstacle(progress, form)]
            for test, progress in loaded.evaluation.technology.items()
            if progress.counted
        }


def export_scores(stored: StoredEvaluation, test: str, out: str | Path) -> int:
    """Writes a TEST's scores to a new file, in the form that its suffix names. Returns how many."""
    from biorig.lab.read import score_table, scores  # with polars

    out = Path(out)
    if (form := out.suffix.lower().removeprefix(".")) not in get_args(Form):
        raise BadInput(f"{out}: end the name in .csv, .tsv, .parquet or .xlsx")
    if out.exists():
        raise BadInput(f"{out}: that name is taken; give another")
    with stored.journal() as journal:
        evaluation = fold(journal)
        progress = scores.counted(evaluation, test)
        if obstacle := _obstacle(progress, form):
            raise NotAllowed(f"TEST {test!r} {obstacle}; export it as .parquet")
        with output_folder(out.parent) as folder, TemporaryDirectory(dir=folder) as scratch:
            kind = (
                score_table.DetectionTable if progress.test.judges_pad else score_table.ScoreTable
            )
            table = kind(journal, evaluation, progress, Path(scratch))
            (partial := Path(scratch, "partial")).touch(mode=0o600)
            table.write(partial, form)
            partial.replace(out)
    return table.rows


def _obstacle(progress: TechnologyProgress, form: str) -> str | None:
    prepared, counted = progress.prepared, progress.counted
    assert prepared
    assert counted
    if prepared.floor is not None and form != "parquet":
        return f"keeps most non-mated scores only as counts, which .{form} cannot carry"
    rows = counted.mated + counted.non_mated + counted.failures
    if form == "xlsx" and rows > MAX_SHEET_ROWS:
        return f"has {rows:,} scores, and a sheet holds {MAX_SHEET_ROWS:,}"
    return None
