"""A technology TEST's scores as a table on disk, so that memory holds only a few blocks of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from biorig.errors import CannotWork
from biorig.files.scores import exported
from biorig.lab.read import scores
from biorig.lab.read.exports import csv_cells, write_cell
from biorig.method.state.evaluation import EvaluationState
from biorig.method.state.technology import TechnologyProgress
from biorig.runner.technology import block_store, score_blocks
from biorig.runner.technology.census import Census
from biorig.stats.arrays import Numbers
from biorig.stats.comparisons import Labels
from biorig.stats.rest import Rest
from biorig.store.journal.journal import Journal

_SIDES = "reference", "probe"


class _Table(ABC):
    rows: int

    @abstractmethod
    def _frame(self, as_text: bool) -> pl.LazyFrame:
        """Returns the rows. `as_text` keeps a spreadsheet from taking a name for a formula."""

    def _notes(self) -> dict[str, str] | None:
        return None

    def write(self, file: Path, form: str) -> None:
        try:
            if form == "xlsx":
                _write_workbook(self._frame(False).collect(), file)
            elif form == "parquet":
                self._frame(False).sink_parquet(file, metadata=self._notes())
            else:
                self._frame(True).sink_csv(file, separator="," if form == "csv" else "\t")
        except pl.exceptions.ComputeError as error:
            raise CannotWork("the scores could not be written; is the disk full?") from error


class DetectionTable(_Table):
    """The scores of attack detection, with a row for each file."""

    def __init__(
        self,
        journal: Journal,
        evaluation: EvaluationState,
        progress: TechnologyProgress,
        folder: Path,
    ) -> None:
        self._scores = score_blocks.stored(journal, progress)
        self.rows = len(self._scores.score)
        self._mark = exported.Mark(scores.origin(evaluation, progress), self.rows, False)

    def _frame(self, as_text: bool) -> pl.LazyFrame:
        def named(labels: Labels | None) -> pl.Series:
            assert labels
            names = csv_cells(tuple(labels.names)) if as_text else labels.names
            return pl.Series([name or None for name in names], dtype=pl.String).gather(labels.codes)

        found = self._scores
        assert found.reference
        columns = {
            "sample": np.arange(self.rows),
            "subject": found.reference.codes,
            "bona_fide": found.mated,
            "species": named(found.species),
            # As a distance, it is read back with a higher score for an attack.
            "distance" if found.distance else "score": pl.Series(found.score).fill_nan(None),
        }
        groups = {name: named(each.of_rows) for name, each in found.groups.items()}
        groups = {f"{name}_group" if name in columns else name: groups[name] for name in groups}
        return pl.LazyFrame(columns | groups).with_columns(_marked(self._mark, pl.col("sample")))


class ScoreTable(_Table):
    """Copies the stored blocks into a folder, and writes them from there."""

    def __init__(
        self,
        journal: Journal,
        evaluation: EvaluationState,
        progress: TechnologyProgress,
        folder: Path,
    ) -> None:
        assert progress.prepared
        self._parts: list[Path] = []
        self._rest: Rest | None = None
        for block in block_store.stored_blocks(journal, progress):
            self._parts.append(folder / f"{len(self._parts)}.parquet")
            self._parts[-1].write_bytes(block)
            self._rest = score_blocks.rest_with(self._rest, block)
        self.rows = self._one(pl.len())
        origin = scores.origin(evaluation, progress)
        self._mark = exported.Mark(origin, self.rows, self._rest is not None)
        groups = Census.stored(journal, progress).given_out(self._people(), progress.test)
        self._groups = {c: [own.names[code] for code in own.codes] for c, own in groups.items()}
        # Where a vendor's file named no probe's sample, each row was given its own number.
        are_rows = (pl.col("probe_sample") == pl.col("row")).all()
        self._has_searches = progress.prepared.source != "vendor" or not self._one(are_rows)
        kind = "distance" if progress.prepared.distance else "score"
        self._score = exported.THINNED + kind if self._rest else kind

    def _notes(self) -> dict[str, str] | None:
        return exported.metadata(self._rest, self._groups) if self._rest else None

    def _scan(self) -> pl.LazyFrame:
        if not self._parts:
            return score_blocks.unpack(()).frame.lazy().with_row_index("row")
        return pl.scan_parquet(
            self._parts, glob=False, hive_partitioning=False, row_index_name="row"
        )

    def _one(self, figure: pl.Expr) -> Any:
        return self._scan().select(figure).collect(engine="streaming").item()

    def _people(self) -> Numbers:
        """Returns the numbers of those who are in any comparison, kept or only counted."""
        sides = (self._scan().select(person=f"{side}_person").unique() for side in _SIDES)
        kept = pl.concat(sides).collect(engine="streaming")["person"].to_numpy()
        return np.union1d(
            kept, np.flatnonzero(self._rest.crossing.of_people()) if self._rest else kept
        )

    def _frame(self, as_text: bool) -> pl.LazyFrame:
        groups: exported.Groups = self._groups
        if as_text:
            groups = {name: csv_cells(tuple(each)) for name, each in groups.items()}
        score = pl.col("score")
        return self._scan().select(
            *(pl.col(f"{side}_person").alias(side) for side in _SIDES),
            *[pl.col("probe_sample").alias("search")] * self._has_searches,
            "mated",
            pl.when(score.is_finite()).then(score).alias(self._score),
            *_group_columns(groups),
            _marked(self._mark, pl.col("row")),
        )


def _marked(mark: exported.Mark, row: pl.Expr) -> pl.Expr:
    return pl.when(row == 0).then(pl.lit(str(mark))).alias(exported.MARK)


def _group_columns(groups: exported.Groups) -> Iterator[pl.Expr]:
    for column, names in groups.items():
        known = {person: name for person, name in enumerate(names) if name}
        for side in _SIDES:
            person = pl.col(f"{side}_person")
            name = person.replace_strict(known, default=None, return_dtype=pl.String)
            yield name.alias(f"{side}_{column}")


def _write_workbook(frame: pl.DataFrame, file: Path) -> None:
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "use_zip64": True, "tmpdir": str(file.parent)}
    with file.open("wb") as out, Workbook(out, options) as book:
        sheet = book.add_worksheet("Scores")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, frame.width - 1, 15)
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        for number, row in enumerate(frame.iter_rows(), 1):
            for column, value in enumerate(row):
                if value is not None:
                    write_cell(sheet, number, column, value)
