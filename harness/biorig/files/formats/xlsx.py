"""An xlsx workbook's cells, as a person sees them."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, time
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from biorig.errors import BadInput
from biorig.files.formats.delimited import HEADER_WITHIN, MAX_COLUMNS, MAX_LINES, Row
from biorig.files.formats.text import MIB, read_bytes
from biorig.files.formats.xlsx_limits import broken, check_workbook

MAX_UNPACKED_BYTES = 256 * MIB

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_workbook(
    path: Path, max_bytes: int, is_header: Callable[[list[str]], bool], wanted: str
) -> Iterator[Row]:
    """The header and the rows below it, from the one visible sheet that has such a header."""
    data = BytesIO(read_bytes(path, max_bytes))
    check_workbook(path, data.getvalue(), MAX_UNPACKED_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and other decoration
            sheets: list[Any] = load_workbook(data, read_only=True, data_only=True).worksheets
            found = {}
            for sheet in (sheet for sheet in sheets if sheet.sheet_state == "visible"):
                rows = _rows(sheet, ZipFile(data).read(sheet._worksheet_path))
                if header := next(
                    (r for r in islice(rows, HEADER_WITHIN) if is_header(r[1])), None
                ):
                    found[sheet.title] = chain([header], rows)
        if len(found) > 1:
            names = " and ".join(map(repr, found))
            raise BadInput(f"{path}: the sheets {names} each have {wanted}; hide all but one")
        if not found:
            raise BadInput(f"{path}: no header row was found; it needs {wanted}")
        yield from found.popitem()[1]
    except BadInput:
        raise
    except Exception as error:  # whatever its zip, XML and style readers raise
        raise broken(path) from error


def _rows(sheet: Any, xml: bytes) -> Iterator[Row]:
    """A cell that is merged over several rows, such as a person's, holds for each of them."""
    merged = defaultdict(list)
    for span in _MERGED.findall(xml):  # which a workbook that is read in a stream does not tell
        left, top, _, bottom = range_boundaries(span.decode())
        merged[top].append((int(left or 1) - 1, bottom or 0))
    carried: dict[int, tuple[str, int]] = {}  # by column: the text, and its last row
    sheet.reset_dimensions()  # some programs write wrong ones
    for line, row in enumerate(sheet.iter_rows(), 1):
        if line > MAX_LINES:
            raise ValueError("no spreadsheet has such a row")
        cells = [_shown(cell) for cell in row[: MAX_COLUMNS + 1]]
        carried |= {at: (cells[at], end) for at, end in merged.get(line, ()) if at < len(cells)}
        if any(cells):
            for at, (text, end) in carried.items():
                if line <= end:
                    cells += [""] * (at + 1 - len(cells))
                    cells[at] = text
            yield line, cells


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format):
        return f"{value:0{len(cell.number_format)}}"  # 007 is often 7 in the format 000
    return "" if value is None else str(value).strip()
