"""Splits text in UTF-8 into rows of cells. The text stays bytes, since each copy takes time."""

import csv
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from biorig.errors import BadInput
from biorig.files.formats.text import HEADER_WITHIN, MAX_EMPTY_CELLS, MIB
from biorig.files.scores.table import LINE

MAX_COLUMNS = 20_000

_FILLED_LINE = re.compile(rb"^[^\S\n]*[^\s,;|].*|^[,;| \t]+[^\s,;|].*", re.M)
_GAPS = (b"  ", b"\t", b"\n ")  # other than one space between two cells


class Line(NamedTuple):
    number: int
    text: str

    def cells(self, separator: str) -> list[str]:
        with suppress(csv.Error):  # a cell of a length that no name or number has
            text = " ".join(self.text.split()) if separator == " " else self.text
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            return [cell.strip() for cell in cells[: MAX_COLUMNS + 1]]
        return [""]


def top_lines(data: bytes) -> list[Line]:
    """Returns the first lines that are not empty, by which the layout is told."""
    found = islice(_FILLED_LINE.finditer(data), HEADER_WITHIN)
    return [Line(data.count(b"\n", 0, line.start()) + 1, line[0].decode()) for line in found]


def separator_of(line: str) -> str:
    words = line.split(" ")
    has_decimal_commas = all(re.fullmatch(r"[^,;|\t]*|-?\d+,\d+(e.*)?", word) for word in words)
    if has_decimal_commas and len(line.split()) > 1:
        return " "
    return next((mark for mark in "\t;|," if mark in line.strip()), " ")


def trimmed(cells: list[str]) -> list[str]:
    """Returns the cells without the empty ones at the end."""
    return cells[: max((place + 1 for place, cell in enumerate(cells) if cell), default=1)]


def read_rows(
    path: Path, data: bytes, first: int, separator: str, width: int, columns: Mapping[str, int]
) -> tuple[pl.DataFrame, Sequence[str]]:
    """Returns the rows from the line `first` on that are not empty, and notes for the user."""
    if width > MAX_COLUMNS:
        raise BadInput(f"{path}: over the limit of {MAX_COLUMNS:,} columns; give a row to a score")
    if (width + 1) * _count_lines(data) - len(data) > MAX_EMPTY_CELLS:
        raise BadInput(f"{path}: most of its rows lack most of the {width:,} columns; remove those")
    if separator == " " and (data.startswith(b" ") or any(gap in data for gap in _GAPS)):
        spaced = pl.Series([data.decode()]).str.replace_all(r"[ \t]+", " ")
        data = spaced.str.replace_all("(?m)^ ", "")[0].encode()
    # One column more than is due shows a row that is too long, as by a comma in a number.
    names = [f"c{place}" for place in range(width + 1)]

    def read(kinds: Mapping[str, type[pl.DataType]]) -> pl.DataFrame:
        return pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            skip_lines=first - 1,
            schema={name: kinds.get(name, pl.String) for name in names},
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
        ).with_row_index(LINE, first)

    frame, notes = None, []
    numbers = [names[place] for role, place in columns.items() if role == "score" or role.isdigit()]
    # Then the cells need a closer look. A lone quotation mark among numbers makes polars panic.
    with suppress(pl.exceptions.ComputeError, pl.exceptions.PanicException):
        if numbers:  # empty numbers take less room than empty text
            frame = read({**dict.fromkeys(numbers, pl.Float64), names[-1]: pl.Float32})
    if frame is None or frame[numbers[0]].has_nulls():
        try:
            frame = read({})
        except pl.exceptions.ComputeError as error:
            raise _bad_quotes(path, data, first, separator) from error
        frame, gaps = _without_empty(frame, names)
        notes = [f"{path}: empty lines passed over: {gaps}; write nan for a failure"] * bool(gaps)
    _check_lengths(path, frame, names, separator)
    return frame.select(LINE, **{role: names[place] for role, place in columns.items()}), notes


def _count_lines(data: bytes) -> int:
    """Counts in pieces that fit the processor's cache, which is quicker than `count`."""
    pieces = np.array_split(np.frombuffer(data, np.uint8), 4 * len(data) // MIB + 1)
    return sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)


def _without_empty(frame: pl.DataFrame, names: list[str]) -> tuple[pl.DataFrame, int]:
    """Drops empty rows. Counts those among a lone column's scores, which might be failures."""
    empty = pl.all_horizontal(pl.col(names).str.strip_chars().fill_null("") == "")
    if len(names) > 2:
        return frame.filter(~empty), 0
    kept = frame.filter(~empty | pl.col(names[0]).eq_missing(""))  # "" is an empty score
    return kept, kept[LINE][-1] - kept[LINE][0] + 1 - len(kept) if len(kept) else 0


def _check_lengths(path: Path, frame: pl.DataFrame, names: list[str], separator: str) -> None:
    width = len(names) - 1
    spare = frame[names[-1]]
    if spare.count() and len(long := frame.filter(spare.cast(pl.String).str.strip_chars() != "")):
        raise BadInput(
            f"{path}: line {long[LINE][0]}: more cells than the {width} columns; "
            "name every column, and write numbers with a decimal point and no other marks"
        )
    if separator == " " and width > 1 and frame[names[-2]].has_nulls():  # the others have moved up
        last = pl.coalesce(reversed(names)).cast(pl.String).str.contains(r"^-?\d*\.\d+(e.*)?$")
        if len(short := frame.filter(pl.col(names[-2]).is_null() & last)):
            raise BadInput(f"{path}: line {short[LINE][0]}: a cell is missing; fill all {width}")


def _bad_quotes(path: Path, data: bytes, first: int, separator: str) -> BadInput:
    sound = re.compile(rf'(?:(?:"(?:[^"]|"")*"|[^"{separator}]*)(?:[{separator}]|$))*')
    lines = enumerate(data.decode().split("\n")[first - 1 :], first)
    line = next((n for n, text in lines if '"' in text and not sound.fullmatch(text)), first)
    return BadInput(f"{path}: line {line}: a quotation mark is out of place; correct it")
