"""Reads the cells of an xlsx workbook as text, within limits: a few kB can fill the memory."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from biorig.errors import BadInput
from biorig.files.formats.text import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    MAX_EMPTY_CELLS,
    MIB,
    NoHeader,
    Row,
    SeveralSheets,
    read_bytes,
)
from biorig.files.formats.xlsx_cells import Cells

MAX_UNPACKED_BYTES = 256 * MIB
MAX_TAGS = 500_000  # in what is held as one tree: a row, the styles, the merged ranges

_WIDEST = 1 << 15  # columns, which is beyond any spreadsheet's
_XLS = b"\xd0\xcf\x11\xe0"  # also how an xlsx file with a password begins
_OTHER_KINDS = {"content.xml", "xl/workbook.bin", "Index/Document.iwa"}  # ods, xlsb, Numbers
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_PARSED = re.compile(r"(sheets/[^/]*|sharedStrings|styles|workbook)\.xml$")
_ITEM_END = re.compile(rb".*</(?:\w+:)?(?:row|si)>", re.DOTALL)
_FILLED = re.compile(rb'c [^<>]{0,99}?r="([A-Z]{1,3})(\d{1,10})"[^<>/]{0,99}>')
_SHARED = re.compile(rb't="s"[^<>]{0,99}><(?:\w+:)?v>(\d{1,9})<')


def read_workbook(
    path: Path,
    max_bytes: int,
    is_header: Callable[[list[str]], bool],
    wanted: str,
    name: str | None = None,
    on_sheets: Callable[[str, list[str]], None] | None = None,
) -> Iterator[Row]:
    """Yields the header and the rows below it, as shown, from the one visible sheet that has it.

    `name` chooses a sheet. `on_sheets` is told which is read, and which others have rows.
    """
    data, found = read_bytes(path, max_bytes), {}
    with _sheets(path, data, MAX_UNPACKED_BYTES) as sheets:
        titles = [sheet.title for sheet in sheets]
        if name and name not in titles:
            raise BadInput(f"{path}: there is no sheet {name!r}; give one of: {', '.join(titles)}")
        for sheet in (
            s for s in sheets if (s.title == name if name else s.sheet_state == "visible")
        ):
            rows = _shown_rows(sheet, ZipFile(BytesIO(data)).read(sheet._worksheet_path))
            if header := next((r for r in islice(rows, HEADER_WITHIN) if is_header(r[1])), None):
                found[sheet.title] = chain([header], rows)
        if on_sheets and len(found) == 1:
            on_sheets(
                next(iter(found)),
                [s.title for s in sheets if s.title not in found and _has_rows(s)],
            )
    if len(found) > 1:
        names = " and ".join(map(repr, found))
        raise SeveralSheets(f"{path}: the sheets {names} each have {wanted}; ", "hide all but one")
    if not found:
        raise NoHeader(f"{path}: no header row was found; it needs {wanted}")
    with _refusing_damage(path):
        yield from found.popitem()[1]


def read_values(path: Path, data: bytes, max_bytes: int) -> dict[str, list[list[str]]]:
    """Returns each sheet's values from A1 on, without their formats. An error cell is empty."""
    with _sheets(path, data, max_bytes) as sheets:
        return {sheet.title: _value_rows(path, sheet) for sheet in sheets}


@contextmanager
def _sheets(path: Path, data: bytes, max_bytes: int) -> Iterator[list[Any]]:
    """Opens a workbook that is within the limits, and ignores warnings of its styles."""
    with _refusing_damage(path), warnings.catch_warnings(action="ignore"):
        archive = None if data.startswith(_XLS) else ZipFile(BytesIO(data))
        if not archive or _OTHER_KINDS.intersection(archive.namelist()):
            raise BadInput(
                f"{path}: this kind of spreadsheet is not read; "
                "save it as xlsx without a password, or as CSV"
            )
        _check_workbook(path, archive, max_bytes)
        yield load_workbook(BytesIO(data), read_only=True, data_only=True).worksheets


def _value_rows(path: Path, sheet: Any) -> list[list[str]]:
    rows: list[list[str]] = []
    width = filled = 0
    for line, cells in Cells(sheet, as_shown=False).rows(_WIDEST):
        if cells:
            width, filled = max(width, len(cells)), filled + sum(map(bool, cells))
            _check_extent(path, line, width, filled)
            rows += [[]] * (line - 1 - len(rows))
            rows.append(cells)
    return [row + [""] * (width - len(row)) if len(row) < width else row for row in rows]


def _has_rows(sheet: Any) -> bool:
    return any(any(cells) for _, cells in Cells(sheet, as_shown=True).rows(_WIDEST))


def _shown_rows(sheet: Any, xml: bytes) -> Iterator[Row]:
    """Yields the rows that are not empty. A cell that is merged over rows holds for each."""
    merged = defaultdict(list)
    for span in _MERGED.findall(xml):  # which a workbook that is read in a stream does not tell
        left, top, _, bottom = range_boundaries(span.decode())
        merged[top].append((int(left or 1) - 1, bottom or 0))
    carried: dict[int, tuple[str, int]] = {}  # by column: the text, and its last row
    for line, cells in Cells(sheet, as_shown=True).rows(MAX_COLUMNS + 1):
        carried |= {at: (cells[at], end) for at, end in merged.get(line, ()) if at < len(cells)}
        if any(cells):
            for at, (text, end) in carried.items():
                if line <= end:
                    cells += [""] * (at + 1 - len(cells))
                    cells[at] = text
            yield line, cells


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    """Raises BadInput in place of whatever the zip, XML and style readers raise."""
    try:
        yield
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(f"{path}: not a whole xlsx workbook; save it again, or as CSV") from error


def _check_workbook(path: Path, archive: ZipFile, max_bytes: int) -> None:
    """Raises BadInput if the workbook would take too much memory once it is read."""
    size = sum(part.file_size for part in archive.infolist())
    too_large = BadInput(f"{path}: unpacked, it is above the limit of {max_bytes // MIB:,} MiB")
    if size > max_bytes:
        raise too_large
    texts: list[int] = []  # the lengths of those that cells share, which count at each use
    for part in sorted(archive.infolist(), key=lambda part: "sharedStrings" not in part.filename):
        filled, corner = 0, (0, 0)
        for xml in _pieces(path, archive, part):
            if "sharedStrings" in part.filename:
                texts += map(len, xml.split(b"si>")[1::2])
            elif cells := _FILLED.findall(xml):
                columns, rows = map(set, zip(*cells, strict=True))
                corner = max(corner[0], *map(int, rows)), max(corner[1], *map(_column, columns))
                filled += len(cells)
                size += sum(texts[n] for n in map(int, _SHARED.findall(xml)) if n < len(texts))
            if size > max_bytes:
                raise too_large
        _check_extent(path, *corner, filled)


def _check_extent(path: Path, rows: int, columns: int, filled: int) -> None:
    """Raises BadInput if a sheet has too many empty cells between A1 and its farthest value."""
    if rows * columns - filled > MAX_EMPTY_CELLS:
        raise BadInput(
            f"{path}: a sheet reaches to row {rows:,} and column {columns:,}, over the "
            f"limit of {MAX_EMPTY_CELLS:,} empty cells; delete the cells that lie far out"
        )


def _pieces(path: Path, archive: ZipFile, part: ZipInfo) -> Iterator[bytes]:
    """Yields a part's XML in whole rows or texts, a MiB at a time. Checks every part's size."""
    if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile
    longer = copy(part)
    longer.file_size += 1  # shows a part that goes on beyond the size that it states
    rest, tags, size = bytearray(), 0, 0
    with archive.open(longer) as file:
        while more := file.read(MIB):
            size += len(more)
            if not _PARSED.search(part.filename):
                continue
            if items := _ITEM_END.match(more):
                yield bytes(rest) + items[0]
                rest, tags, more = bytearray(), 0, more[items.end() :]
            rest += more
            if (tags := tags + more.count(b"<")) > MAX_TAGS:
                raise BadInput(f"{path}: it has far too many cells or styles; save it as CSV")
    if size != part.file_size:
        raise BadZipFile
    yield bytes(rest)


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
