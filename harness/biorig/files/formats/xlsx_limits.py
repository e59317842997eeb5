"""Checks a workbook's limits before it is read, since a few kB of one can fill the memory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from biorig.errors import BadInput
from biorig.files.formats.delimited import MAX_EMPTY_CELLS
from biorig.files.formats.text import MIB

MAX_TAGS = 500_000  # in what is held as one tree: a row, the styles, the merged ranges

_PARSED = re.compile(r"(sheets/[^/]*|sharedStrings|styles|workbook)\.xml$")
_ITEM_END = re.compile(rb".*</(?:\w+:)?(?:row|si)>", re.DOTALL)
_FILLED = re.compile(rb'c [^<>]{0,99}?r="([A-Z]{1,3})(\d{1,10})"[^<>/]{0,99}>')
_SHARED = re.compile(rb't="s"[^<>]{0,99}><(?:\w+:)?v>(\d{1,9})<')


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    """Raises BadInput in place of whatever the zip, XML and style readers raise."""
    try:
        yield
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(f"{path}: not a whole xlsx workbook; save it again, or as CSV") from error


def check_workbook(path: Path, archive: ZipFile, max_bytes: int) -> None:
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
        check_extent(path, *corner, filled)


def check_extent(path: Path, rows: int, columns: int, filled: int) -> None:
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
