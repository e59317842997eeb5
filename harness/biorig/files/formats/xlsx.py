"""Reads the cells of an xlsx workbook as text."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from biorig.errors import BadInput
from biorig.files.formats.delimited import HEADER_WITHIN, MAX_COLUMNS, MAX_LINES, Row
from biorig.files.formats.text import MIB, read_bytes
from biorig.files.formats.xlsx_limits import check_extent, check_workbook, refusing_damage

MAX_UNPACKED_BYTES = 256 * MIB

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_workbook(
    path: Path, max_bytes: int, is_header: Callable[[list[str]], bool], wanted: str
) -> Iterator[Row]:
    """Yields the header and the rows below it, as shown, from the one visible sheet that has it."""
    data, found = read_bytes(path, max_bytes), {}
    with _sheets(path, data, MAX_UNPACKED_BYTES) as sheets:
        for sheet in (sheet for sheet in sheets if sheet.sheet_state == "visible"):
            rows = _shown_rows(sheet, ZipFile(BytesIO(data)).read(sheet._worksheet_path))
            if header := next((r for r in islice(rows, HEADER_WITHIN) if is_header(r[1])), None):
                found[sheet.title] = chain([header], rows)
    if len(found) > 1:
        names = " and ".join(map(repr, found))
        raise BadInput(f"{path}: the sheets {names} each have {wanted}; hide all but one")
    if not found:
        raise BadInput(f"{path}: no header row was found; it needs {wanted}")
    with refusing_damage(path):
        yield from found.popitem()[1]


def read_values(path: Path, data: bytes, max_bytes: int) -> dict[str, list[list[str]]]:
    """Returns each sheet's values from A1 on, without their formats. An error cell is empty."""
    with _sheets(path, data, max_bytes) as sheets:
        return {sheet.title: _value_rows(path, sheet) for sheet in sheets}


@contextmanager
def _sheets(path: Path, data: bytes, max_bytes: int) -> Iterator[list[Any]]:
    """Opens a workbook that is within the limits, and ignores warnings of its styles."""
    with refusing_damage(path), warnings.catch_warnings(action="ignore"):
        check_workbook(path, ZipFile(BytesIO(data)), max_bytes)
        yield load_workbook(BytesIO(data), read_only=True, data_only=True).worksheets


def _numbered_rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some programs write wrong ones
    for line, row in enumerate(sheet.iter_rows(), 1):
        if line > MAX_LINES:
            raise ValueError("no spreadsheet has such a row")
        yield line, row


def _value_rows(path: Path, sheet: Any) -> list[list[str]]:
    rows: list[list[str]] = []
    width = filled = 0
    for line, row in _numbered_rows(sheet):
        # A formula that gives "" has a type but no value, and may stand for a failed comparison.
        if used := [n for n, c in enumerate(row, 1) if c.value is not None or c.data_type != "n"]:
            width, filled = max(width, used[-1]), filled + len(used)
            check_extent(path, line, width, filled)
            rows += [[]] * (line - 1 - len(rows))
            rows.append([_value(cell) for cell in row[: used[-1]]])
    return [row + [""] * (width - len(row)) if len(row) < width else row for row in rows]


def _shown_rows(sheet: Any, xml: bytes) -> Iterator[Row]:
    """Yields the rows that are not empty. A cell that is merged over rows holds for each."""
    merged = defaultdict(list)
    for span in _MERGED.findall(xml):  # which a workbook that is read in a stream does not tell
        left, top, _, bottom = range_boundaries(span.decode())
        merged[top].append((int(left or 1) - 1, bottom or 0))
    carried: dict[int, tuple[str, int]] = {}  # by column: the text, and its last row
    for line, row in _numbered_rows(sheet):
        cells = [_shown(cell) for cell in row[: MAX_COLUMNS + 1]]
        carried |= {at: (cells[at], end) for at, end in merged.get(line, ()) if at < len(cells)}
        if any(cells):
            for at, (text, end) in carried.items():
                if line <= end:
                    cells += [""] * (at + 1 - len(cells))
                    cells[at] = text
            yield line, cells


def _value(cell: Any) -> str:
    return "" if cell.data_type == "e" else str(unescape(_text(cell.value)))


def _shown(cell: Any) -> str:
    text = _text(cell.value)
    if type(cell.value) in (int, float) and re.fullmatch("0+", cell.number_format):
        return text if cell.value % 1 else text.zfill(len(cell.number_format))  # 7 shown as 007
    return text


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()
