"""Reads delimited rows in bulk, once their layout is known."""

import csv
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from biorig.errors import BadInput
from biorig.files.formats.delimited import MAX_EMPTY_CELLS
from biorig.files.scores.columns import LINE

MAX_COLUMNS = 20_000

_GAPS = ("  ", "\t", "\n ")  # other than one space between two cells


class Line(NamedTuple):
    number: int
    start: int
    text: str

    def cells(self, separator: str) -> list[str]:
        with suppress(csv.Error):  # a cell of a length that no name or number has
            text = " ".join(self.text.split()) if separator == " " else self.text
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            return [cell.strip() for cell in cells[: MAX_COLUMNS + 1]]
        return [""]

    def following(self) -> "Line":
        return Line(self.number + 1, self.start + len(self.text) + 1, "")


def read_rows(
    path: Path, text: str, first: Line, separator: str, width: int, columns: Mapping[str, int]
) -> tuple[pl.DataFrame, Sequence[str]]:
    """Returns the rows from `first` on that are not empty, and notes for the user."""
    if width > MAX_COLUMNS:
        raise BadInput(f"{path}: over the limit of {MAX_COLUMNS:,} columns; give a row to a score")
    if (width + 1) * text.count("\n") - len(text) > MAX_EMPTY_CELLS:
        raise BadInput(f"{path}: most of its rows lack most of the {width:,} columns; remove those")
    start = first.start
    if separator == " " and (text[start : start + 1] == " " or any(g in text for g in _GAPS)):
        spaced = pl.Series([text[start:]]).str.replace_all(r"[ \t]+", " ")
        text, start = spaced.str.replace_all("(?m)^ ", "")[0], 0
    # One column more than is due shows a row that is too long, as by a comma in a number.
    names = [f"c{place}" for place in range(width + 1)]
    body = memoryview(text.encode())[len(text[:start].encode()) :]  # a slice would be a copy
    data = f"{separator.join(names)}\n".encode() + body

    def read(numbers: Sequence[int]) -> pl.DataFrame:
        return pl.read_csv(
            data,
            separator=separator,
            infer_schema=False,
            schema_overrides={names[place]: pl.Float64 for place in numbers},
            truncate_ragged_lines=True,
        ).with_row_index(LINE, first.number)

    frame, notes = None, []
    numbers = [place for role, place in columns.items() if role == "score" or role.isdigit()]
    with suppress(pl.exceptions.ComputeError):  # then the cells need a closer look
        frame = read(numbers)
    if frame is None or frame[names[numbers[0]]].has_nulls():
        try:
            frame = read([])
        except pl.exceptions.ComputeError as error:
            raise _bad_quotes(path, text[start:], first.number, separator) from error
        frame, gaps = _without_empty(frame, names)
        notes = [f"{path}: empty lines passed over: {gaps}; write nan for a failure"] * bool(gaps)
    _check_lengths(path, frame, names, separator)
    return frame.select(LINE, **{role: names[place] for role, place in columns.items()}), notes


def _without_empty(frame: pl.DataFrame, names: list[str]) -> tuple[pl.DataFrame, int]:
    """Drops empty rows. Counts those among a lone column's scores, which might be failures."""
    empty = pl.all_horizontal(pl.col(names).str.strip_chars().fill_null("") == "")
    if len(names) > 2:
        return frame.filter(~empty), 0
    kept = frame.filter(~empty | pl.col(names[0]).eq_missing(""))  # "" is an empty score
    return kept, kept[LINE][-1] - kept[LINE][0] + 1 - len(kept) if len(kept) else 0


def _check_lengths(path: Path, frame: pl.DataFrame, names: list[str], separator: str) -> None:
    width = len(names) - 1
    if len(long := frame.filter(pl.col(names[-1]).str.strip_chars() != "")):
        raise BadInput(
            f"{path}: line {long[LINE][0]}: more cells than the {width} columns; "
            "name every column, and write numbers with a decimal point and no other marks"
        )
    if separator == " " and width > 1 and frame[names[-2]].has_nulls():  # the others have moved up
        last = pl.coalesce(reversed(names)).cast(pl.String).str.contains(r"^-?\d*\.\d+(e.*)?$")
        if len(short := frame.filter(pl.col(names[-2]).is_null() & last)):
            raise BadInput(f"{path}: line {short[LINE][0]}: a cell is missing; fill all {width}")


def _bad_quotes(path: Path, body: str, first: int, separator: str) -> BadInput:
    sound = re.compile(rf'(?:(?:"(?:[^"]|"")*"|[^"{separator}]*)(?:[{separator}]|$))*')
    lines = enumerate(body.split("\n"), first)
    line = next((n for n, text in lines if '"' in text and not sound.fullmatch(text)), first)
    return BadInput(f"{path}: line {line}: a quotation mark is out of place; correct it")


def trimmed(cells: list[str]) -> list[str]:
    """Returns the cells without the empty ones at the end."""
    return cells[: max((place + 1 for place, cell in enumerate(cells) if cell), default=1)]
