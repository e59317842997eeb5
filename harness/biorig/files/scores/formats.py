"""Opens a score file or a key as a table. Its first bytes tell its format, not its name."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import polars as pl

from biorig.errors import BadInput
from biorig.files.formats.text import HEADER_WITHIN, reading
from biorig.files.scores.arrays import is_numpy, read_arrays
from biorig.files.scores.cells import Cells, marks_failures, normalised
from biorig.files.scores.columns import STATUS, columns_of, first_rows, is_header, with_direction
from biorig.files.scores.table import LINE, Asked, Table
from biorig.files.scores.text import read_text_table

MAX_TEXT_BYTES = 1 << 30  # also of a workbook or of arrays, once unpacked
MAX_PARQUET_ROWS = 500_000_000
BATCH = 1 << 22  # rows of Parquet at a time: their ids, as text, are the larger part

_PARQUET = b"PAR1"
_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # a zip file, or the container of xls
_DAMAGE = pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError


def open_table(path: Path, asked: Asked) -> Table:
    """Returns the rows of text, a workbook, Parquet, or numpy's arrays."""
    data = _content(path)
    if data == _PARQUET:
        table = _parquet(path, asked)
    elif is_numpy(data):
        table = replace(read_arrays(path, data, asked, MAX_TEXT_BYTES), place="row")
    elif data.startswith(_WORKBOOK):
        table = _workbook(path, data, asked)
    else:
        is_utf8 = data.isascii() and json.detect_encoding(data) == "utf-8"  # spares a copy of a GiB
        table = read_text_table(path, data if is_utf8 else _decoded(path, data).encode(), asked)
    return with_direction(_with_return_code(table))


def _with_return_code(table: Table) -> Table:
    """Takes a column such as status for the return code, if its cells show that it is one."""
    if STATUS not in table.places:
        return table
    frames = iter(table.frames)
    first = next(frames)
    table = replace(table, frames=chain([first], frames))
    code = pl.col(STATUS).alias("return_code")
    if normalised(table.names[table.places[STATUS]]) == "success":
        code = code.cast(pl.String).str.contains(r"(?i)^\s*(0|false|no)\b")
    if marks_failures(first.select(code).to_series(), Cells(table, first).numbers("score")):
        places = {**table.places, "return_code": table.places[STATUS]}
        table = replace(table, places=places, frames=(f.with_columns(code) for f in table.frames))
    return table.without([STATUS])


def read_lines(path: Path) -> list[str]:
    return _decoded(path, _content(path)).splitlines()


def _content(path: Path) -> bytes:
    """Returns the file's bytes, or only the first mark of Parquet, which is read in batches."""
    with reading(path), path.open("rb") as file:
        if file.peek().startswith(_PARQUET):
            return _PARQUET
        _check_size(path, path.stat().st_size)
        data = file.read(MAX_TEXT_BYTES + 1)
    _check_size(path, len(data))  # a pipe has no size beforehand
    return data


def _decoded(path: Path, data: bytes) -> str:
    """Decodes UTF-8, UTF-16 or UTF-32. Guessing a code page would take longer than the rest."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f'{path}: line {line}: not UTF-8; save it as "CSV UTF-8" or xlsx') from error


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise BadInput(f"{path}: over the limit of {MAX_TEXT_BYTES >> 20} MiB; save it as Parquet")


def _parquet(path: Path, asked: Asked) -> Table:
    unreadable = f"{path}: damaged, or not a Parquet table of numbers and text; write it again"
    scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
    try:
        top, count = scan.head(HEADER_WITHIN).collect(), scan.select(pl.len()).collect().item()
    except _DAMAGE as error:
        raise BadInput(unreadable) from error
    if count > MAX_PARQUET_ROWS:
        raise BadInput(f"{path}: over the limit of {MAX_PARQUET_ROWS:,} rows; split it")
    places = columns_of(path, top.columns, asked, first_rows(top))
    columns = {role: pl.nth(place) for role, place in places.items()}

    def frames() -> Iterator[pl.DataFrame]:
        for done in range(0, max(count, 1), BATCH):
            try:
                frame = scan.slice(done, BATCH).select(**columns).collect()
            except _DAMAGE as error:
                raise BadInput(unreadable) from error
            if any(k.is_nested() or k.is_temporal() or k == pl.Binary for k in frame.dtypes):
                raise BadInput(unreadable)
            yield frame.with_row_index(LINE, done + 1)

    return Table(path, "a table", top.columns, places, frames(), count, place="row")


def _workbook(path: Path, data: bytes, asked: Asked) -> Table:
    """Reads the one sheet that has a score column, or else the one that is not empty."""
    from biorig.files.formats.xlsx import read_values

    sheets = read_values(path, data, MAX_TEXT_BYTES)
    filled = [name for name, rows in sheets.items() if rows]
    scored = [
        name
        for name in filled
        if any(is_header(row, asked) for row in sheets[name][:HEADER_WITHIN])
    ]
    if len(names := scored or filled) > 1:
        raise BadInput(
            f"{path}: the sheets {', '.join(names)} could each hold the scores; keep one"
        )
    text = io.StringIO()
    rows = sheets[names[0]] if names else []
    on_one_line = ([" ".join(cell.split()) for cell in row] for row in rows)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(on_one_line)
    table = read_text_table(path, text.getvalue().encode(), asked)
    notes = [f"{path}: the sheet {name} is not used" for name in filled if name not in names]
    return replace(table, place="row", notes=[*table.notes, *notes])
