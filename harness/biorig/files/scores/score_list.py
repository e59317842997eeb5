"""Reads a file of one class in which every cell is a score, however many stand on a line."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np
import polars as pl

from biorig.errors import Argument, BadInput
from biorig.files.scores.cells import NUMBER, is_score
from biorig.files.scores.rows import Line, separator_of, trimmed
from biorig.files.scores.table import LINE, Asked, Table
from biorig.files.scores.unnamed_column import Kind, UnnamedColumn
from biorig.stats.arrays import Floats

ALL = "all"  # as the score's column

# So many numbers in a row could still be ids, a score and a quality.
_NARROW = {Kind.FRACTIONS: 3, Kind.WHOLE: 5}
_START = 2000  # characters of a line that are looked at
_ENOUGH_ROWS = 8  # for columns of one kind of score to cover each other's range


def listed_table(path: Path, rows: pl.DataFrame) -> Table:
    return Table(path, "a list of scores", [ALL], {"score": 0}, [rows], len(rows))


def listed_lines(path: Path, data: bytes, top: list[Line], asked: Asked) -> Table | None:
    """Reads scores that are in no columns: on one line, in brackets, or on lines of any length."""
    chosen = dict(asked.chosen).get("score")
    starts = [line._replace(text=line.text[:_START].strip("[] ")) for line in top]
    separator = separator_of(next((line.text for line in starts if line.text), ""))
    rows = [trimmed(line.cells(separator)) for line in starts]
    is_numeric = all(is_score(cell) for row in rows for cell in row[:-1] or row)
    in_brackets = top[0].text.lstrip().startswith("[")
    if not is_numeric or chosen not in (None, ALL):
        return None
    if not (chosen or in_brackets or _are_wrapped(rows)):
        return None
    lines = pl.Series("score", [data.decode()]).str.split("\n").explode()
    lines = lines.str.strip_chars(f"[] \t{separator}")
    cells = lines.str.extract_all(r"\S+") if separator == " " else lines.str.split(separator)
    frame = cells.to_frame().with_row_index(LINE, 1).filter(lines != "")
    is_block = len(frame) > 1 and frame["score"].list.len().n_unique() == 1
    if is_block and not (chosen or in_brackets) and len(top[0].text) < _START:
        return None  # it takes a look at each column
    return listed_table(path, frame.explode("score"))


def _are_wrapped(rows: Sequence[Sequence[str]]) -> bool:
    """Tells whether rows are wide, and have no column of whole numbers beside fractions."""
    columns = [
        [c for c in each if NUMBER.fullmatch(c)] for each in zip_longest(*rows, fillvalue="")
    ]
    has_fractions = [not all(c.lstrip("+-").isdecimal() for c in each) for each in columns if each]
    if len(rows) == 1:
        return len(columns) > _NARROW[Kind.FRACTIONS]
    kind = Kind.FRACTIONS if any(has_fractions) else Kind.WHOLE
    return len(columns) > _NARROW[kind] and (
        has_fractions[:1] == has_fractions[-1:] == [kind is Kind.FRACTIONS]
    )


def listed_columns(
    path: Path, frame: pl.DataFrame, columns: Sequence[UnnamedColumn], asked: Asked
) -> Table | None:
    """Reads columns that are all of the same scores. Refuses them if they only may be."""
    chosen = dict(asked.chosen).get("score")
    if not (chosen == ALL if chosen else _are_alike(path, columns)):
        return None
    cells = frame.unpivot(index=LINE, value_name="score").sort(LINE, maintain_order=True)
    is_within_row = pl.col("score").backward_fill().over(LINE).is_not_null()
    return listed_table(path, cells.filter(is_within_row).select(LINE, "score"))


def _are_alike(path: Path, columns: Sequence[UnnamedColumn]) -> bool:
    if len(columns) == 1 or not all(column.is_numeric for column in columns):
        return False
    kinds = [column.kind for column in columns if not column.counts_rows]
    kind = Kind.FRACTIONS if Kind.FRACTIONS in kinds else Kind.WHOLE
    rows = len(columns[0].cells)
    lows, highs = np.array([(np.nanmin(c.numbers), np.nanmax(c.numbers)) for c in columns]).T
    overlap = rows < _ENOUGH_ROWS or ((lows <= highs.mean()) & (highs >= lows.mean())).all()
    is_wide = len(columns) > _NARROW[kind] or (rows == 1 and kind is Kind.FRACTIONS)
    if kinds.count(kind) == len(columns) and is_wide and overlap:
        return True
    is_pyeers = kind is Kind.WHOLE and kinds.count(kind) in (3, 5) and rows >= _ENOUGH_ROWS
    if kinds.count(kind) > 1 and not (is_pyeers and _begin_with_ids(columns, overlap)):
        raise BadInput(
            f"{path}: several numbers in each row could be scores; give ",
            Argument("columns"),
            f" score=NUMBER for one column, or score={ALL}",
        )
    return False


def _begin_with_ids(columns: Sequence[UnnamedColumn], overlap: bool) -> bool:
    """Tells whether the first column does what scores do not, and the last one does not do so."""

    def is_orderly(numbers: Floats) -> bool:
        """Whether they rise, or each of them comes about as often, and more than once."""
        counts = np.unique(numbers, return_counts=True)[1]
        is_even = counts.min() > 1 and np.ptp(counts) <= 1
        return len(counts) > _ENOUGH_ROWS // 2 and bool(is_even or (np.diff(numbers) >= 0).all())

    first, last = columns[0], next(c for c in reversed(columns) if c.kind is Kind.WHOLE)
    if not overlap:
        return first.repeats or is_orderly(first.numbers)
    return is_orderly(first.numbers) and not is_orderly(last.numbers)
