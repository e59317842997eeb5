"""Reads a user's file as bytes, as text or as CSV, up to a size limit."""

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import dropwhile, islice
from pathlib import Path

from biorig.errors import BadInput

MIB = 1 << 20

Row = tuple[int, list[str]]  # the line number, and the cells

SEPARATORS = ",;\t|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # to a spreadsheet
HEADER_WITHIN = 50  # rows that are not empty
MAX_LINES = 1 << 21  # empty ones too: twice the rows of a spreadsheet
MAX_COLUMNS = 500  # of a list
MAX_EMPTY_CELLS = 10_000_000  # that take no room in a file, but would in memory


class NoHeader(BadInput):
    """A table has no row that is the header which was looked for."""


class SeveralSheets(BadInput):
    """A workbook has that header on more than one sheet. Its first part says so, with no cure."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Raises BadInput if the file cannot be opened or read."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}; check the path") from error
    except ValueError as error:
        raise BadInput(f"{str(path)!r} is no name of a file; check the path") from error


def read_bytes(path: Path, max_bytes: int) -> bytes:
    with reading(path), path.open("rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise BadInput(
            f"{path}: larger than the limit of {max_bytes // MIB} MiB; is it the right file?"
        )
    return data


def read_text(path: Path, max_bytes: int) -> str:
    """Reads UTF-8, UTF-16 with its mark, or the Western code page of Windows or of old Macs."""
    from ftfy import guess_bytes  # slow to load, and scores do without it

    try:
        return guess_bytes(read_bytes(path, max_bytes))[0].removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: this is not whole text; save it again, as UTF-8") from error


def read_table(
    path: Path,
    text: str,
    is_header: Callable[[list[str]], bool],
    wanted: str,
    as_shown: bool = False,
) -> Iterator[Row]:
    """Yields the header, then each row below it that is not empty. `wanted` is for messages.

    It reads CSV as people save it: any usual separator, empty rows, a title above the header.
    `as_shown` numbers the rows as a spreadsheet does, in which a cell of several lines is one.
    """
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise BadInput(f"{path}: over the limit of {MAX_LINES:,} lines; is it the right file?")
    headers: dict[str, Row] = {}
    for separator in SEPARATORS:
        with suppress(BadInput, StopIteration):  # then it is not this file's separator
            top = islice(_csv_rows(path, text, separator, as_shown, strict=False), HEADER_WITHIN)
            headers[separator] = next(row for row in top if is_header(row[1]))
    if not headers:
        raise NoHeader(f"{path}: no header row was found; it needs {wanted}")
    # The one that gives the widest header, and of those the highest.
    separator, (line, _) = max(headers.items(), key=lambda found: (len(found[1][1]), -found[1][0]))
    rows = _csv_rows(path, text, separator, as_shown, strict=True)
    return dropwhile(lambda row: row[0] < line, rows)


def _csv_rows(path: Path, text: str, separator: str, as_shown: bool, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(cells := [*map(str.strip, cells)]):
                yield line, cells
            line = (line if as_shown else reader.line_num) + 1
    except csv.Error as error:
        raise BadInput(f"{path}: line {line}: {error}; check the quotation marks") from error
