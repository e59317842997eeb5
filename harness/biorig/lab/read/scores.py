"""The scores that an evaluation holds of its technology TESTs."""

from io import BytesIO
from pathlib import Path

from biorig.errors import BadInput
from biorig.lab.core.output import write_whole
from biorig.lab.core.pseudonyms import one_of
from biorig.lab.core.stored import StoredEvaluation
from biorig.runner.technology import score_blocks
from biorig.stats.comparisons import Comparisons


def _frame(stored: StoredEvaluation, test: str) -> tuple[score_blocks.Table, bool]:
    with stored.loaded() as loaded:
        tests = loaded.evaluation.technology
        progress = tests[one_of("technology TEST", test, tests)]
        if not (progress.prepared and progress.counted):
            raise BadInput(f"TEST {test!r} has not been counted yet; run it first")
        frame = score_blocks.unpack(score_blocks.stored_blocks(loaded.journal, progress))
        return frame, progress.prepared.distance


def comparisons(stored: StoredEvaluation, test: str) -> Comparisons:
    """Returns a technology TEST's scores, for `biorig.scores`."""
    return score_blocks.comparisons_of(*_frame(stored, test))


def export_scores(stored: StoredEvaluation, test: str, out: str | Path) -> int:
    """Writes a technology TEST's scores as Parquet, with numbers for people. Returns how many."""
    ((frame, _), is_distance), out = _frame(stored, test), Path(out)
    if out.exists():
        raise BadInput(f"{out}: that name is taken; give another")
    table = frame.select(
        "mated", "score", reference="reference_person", probe="probe_person", search="probe_sample"
    )
    table.rename({"score": "distance"} if is_distance else {}).write_parquet(data := BytesIO())
    write_whole(out, data.getvalue())
    return len(table)
