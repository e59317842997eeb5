"""Streams the cells of one sheet as text.

openpyxl gives the sheet's texts and formats. Its own objects for cells take five times as long.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime, time
from functools import cache, lru_cache
from typing import IO, Any
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHEET_MAIN_NS

from biorig.files.formats.text import MAX_LINES, Row

_DATA, _VALUE, _TEXT, _RUN = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("sheetData", "v", "t", "r"))
_INLINE = f"{{{SHEET_MAIN_NS}}}is"
_AT_ONCE = 1 << 16  # bytes


class Cells:
    """Reads a sheet `as_shown`, with its padded numbers and its errors, or else its values."""

    def __init__(self, sheet: Any, as_shown: bool) -> None:
        self._sheet, self._as_shown = sheet, as_shown
        self._text = lru_cache(4096)(self._convert)
        self._number = cache(self._number_in_style)

    def rows(self, width: int) -> Iterator[Row]:
        """Yields each row's number and cells, up to the last with a value, or to `width`."""
        line, text, places = 0, self._text, dict[str, int]()
        with self._sheet._get_source() as xml:
            for row in _elements(xml):
                if (line := int(float(row.get("r", line + 1)))) > MAX_LINES:
                    raise ValueError("no spreadsheet has such a row")
                cells, at, digits = list[str](), -1, "0123456789"
                for cell in row:
                    letters, kind = cell.get("r", "").rstrip(digits), cell.get("t", "n")
                    if letters and letters not in places:
                        places[letters] = column_index_from_string(letters) - 1
                    at = places[letters] if letters else at + 1
                    value = _inline(cell) if kind == "inlineStr" else cell.findtext(_VALUE)
                    # A formula that gives "" has only a type. It may be a failed comparison.
                    if (value or kind != "n") and at < width:
                        if at != len(cells):
                            cells += [""] * (at - len(cells))
                        cells[at : at + 1] = [text(kind, cell.get("s"), value) if value else ""]
                yield line, cells

    def _convert(self, kind: str, style: str | None, value: str) -> str:
        match kind:
            case "n":
                return self._number(style)(value)
            case "b":
                return str(bool(int(value)))
            case "d":
                return _moment(from_ISO8601(value))
            case "e" if not self._as_shown:
                return ""
            case "s":
                value = self._sheet._shared_strings[int(value)]
        return str(unescape(value) if "_x" in value else value).strip()

    def _number_in_style(self, style: str | None) -> Callable[[str], str]:
        form = ReadOnlyCell(self._sheet, 1, 1, None, style_id=int(style or 0)).number_format or ""
        if is_date_format(form):
            epoch, is_span = self._sheet.parent.epoch, is_timedelta_format(form)
            return lambda value: _date(value, epoch, is_span)
        digits = len(form) if self._as_shown and re.fullmatch("0+", form) else 0
        return lambda value: _plain(value, digits)


def _elements(xml: IO[bytes]) -> Iterator[Element]:
    """Yields each row once it is whole, and keeps none."""
    top = (builder := TreeBuilder()).start("top", {})
    parser = XMLParser(target=builder)
    while more := xml.read(_AT_ONCE):
        parser.feed(more)
        if (rows := top.find(f"*/{_DATA}")) is not None:
            yield from rows[:-1]
            del rows[:-1]
    builder.end("top")
    yield from parser.close().iterfind(f"*/{_DATA}/*")


def _inline(cell: Element) -> str | None:
    if (inline := cell.find(_INLINE)) is None:
        return None
    return inline.findtext(_TEXT) or "".join(r.findtext(_TEXT, "") for r in inline.findall(_RUN))


def _plain(value: str, digits: int) -> str:
    """Returns a number. A whole one has at least that many digits: 7 may be shown as 007."""
    number = int(value) if value.lstrip("-").isdigit() else float(value)
    is_whole = isinstance(number, int) or number.is_integer()
    return str(int(number)).zfill(digits) if is_whole else str(number)


def _date(value: str, epoch: datetime, is_span: bool) -> str:
    try:
        return _moment(from_excel(float(value), epoch, is_span))
    except (OverflowError, ValueError):
        return "#VALUE!"


def _moment(value: object) -> str:
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)
