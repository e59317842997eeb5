"""Opens a score file, be it text, xlsx or Parquet. Its first bytes tell which, not its name."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from biorig.errors import BadInput
from biorig.files.formats.delimited import HEADER_WITHIN
from biorig.files.scores.columns import LINE, Table, columns_of, names_distances, roles_in
from biorig.files.scores.layouts import read_text_table

MAX_TEXT_BYTES = 1 << 30  # also of a workbook, once unpacked
MAX_PARQUET_ROWS = 500_000_000
BATCH = 1 << 22  # rows of Parquet at a time: their ids, as text, are the larger part

_PARQUET, _WORKBOOK = b"PAR1", b"PK\x03\x04"
_DAMAGE = pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError


def open_table(path: Path, chosen: Mapping[str, str], one_class: bool = False) -> Table:
    """Returns the file's rows. `one_class` is for a file of only mated or non-mated scores."""
    data = _content(path)
    if data == _PARQUET:
        return _parquet(path, chosen)
    if data.startswith(_WORKBOOK):
        table = read_text_table(path, _workbook_as_text(path, data, chosen), chosen, one_class)
        return replace(table, place="row")
    text = _decoded(path, data)
    del data  # it may be a GiB
    return read_text_table(path, text, chosen, one_class)


def read_lines(path: Path) -> list[str]:
    return _decoded(path, _content(path)).splitlines()


def _content(path: Path) -> bytes:
    """Returns the file's bytes, or only the first mark of Parquet, which is read in batches."""
    try:
        with path.open("rb") as file:
            if file.peek().startswith(_PARQUET):
                return _PARQUET
            _check_size(path, path.stat().st_size)
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}; check the path") from error
    _check_size(path, len(data))  # a pipe has no size beforehand
    return data


def _decoded(path: Path, data: bytes) -> str:
    """Decodes UTF-8 only, since guessing the encoding would take longer than reading scores."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f'{path}: line {line}: not UTF-8; save it as "CSV UTF-8" or xlsx') from error


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise BadInput(f"{path}: over the limit of {MAX_TEXT_BYTES >> 20} MiB; save it as Parquet")


def _parquet(path: Path, chosen: Mapping[str, str]) -> Table:
    unreadable = f"{path}: damaged, or not a Parquet table of numbers and text; write it again"
    scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
    try:
        header, count = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    except _DAMAGE as error:
        raise BadInput(unreadable) from error
    if count > MAX_PARQUET_ROWS:
        raise BadInput(f"{path}: over the limit of {MAX_PARQUET_ROWS:,} rows; split it")
    columns = {role: header[place] for role, place in columns_of(path, header, chosen).items()}

    def frames() -> Iterator[pl.DataFrame]:
        for done in range(0, max(count, 1), BATCH):
            try:
                frame = scan.slice(done, BATCH).select(**columns).collect()
            except _DAMAGE as error:
                raise BadInput(unreadable) from error
            if any(k.is_nested() or k.is_temporal() or k == pl.Binary for k in frame.dtypes):
                raise BadInput(unreadable)
            yield frame.with_row_index(LINE, done + 1)

    return Table(path, frames(), names_distances(columns["score"]), place="row")


def _workbook_as_text(path: Path, data: bytes, chosen: Mapping[str, str]) -> str:
    """Returns the one sheet that has a score column, or else the one that is not empty."""
    from biorig.files.formats.xlsx import read_values

    sheets = read_values(path, data, MAX_TEXT_BYTES)
    filled = [name for name, rows in sheets.items() if rows]
    scored = [
        name
        for name in filled
        if any("score" in roles_in(row, chosen) for row in sheets[name][:HEADER_WITHIN])
    ]
    if len(names := scored or filled) > 1:
        raise BadInput(
            f"{path}: the sheets {', '.join(names)} could each hold the scores; keep one"
        )
    text = io.StringIO()
    rows = sheets[names[0]] if names else []
    on_one_line = ([" ".join(cell.split()) for cell in row] for row in rows)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(on_one_line)
    return text.getvalue()
