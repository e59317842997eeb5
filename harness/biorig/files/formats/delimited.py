"""Reads CSV as people save it: any usual separator, empty rows, a title above the header."""

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path

from biorig.errors import BadInput

Row = tuple[int, list[str]]  # the line number, and the cells

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # rows that are not empty
MAX_LINES = 1 << 21  # empty ones too: twice the rows of a spreadsheet
MAX_COLUMNS = 500  # of a list
MAX_EMPTY_CELLS = 10_000_000  # that take no room in a file, but would in memory


def read_table(
    path: Path, text: str, is_header: Callable[[list[str]], bool], wanted: str
) -> Iterator[Row]:
    """Yields the header, then each row below it that is not empty. `wanted` is for messages."""
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise BadInput(f"{path}: over the limit of {MAX_LINES:,} lines; is it the right file?")
    headers: dict[str, Row] = {}
    for separator in SEPARATORS:
        with suppress(BadInput, StopIteration):  # then it is not this file's separator
            top = islice(_rows(path, text, separator, strict=False), HEADER_WITHIN)
            headers[separator] = next(row for row in top if is_header(row[1]))
    if not headers:
        raise BadInput(f"{path}: no header row was found; it needs {wanted}")
    # The one that gives the widest header, and of those the highest.
    separator, (line, _) = max(headers.items(), key=lambda found: (len(found[1][1]), -found[1][0]))
    return dropwhile(lambda row: row[0] < line, _rows(path, text, separator, strict=True))


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{path}: line {line}: {error}; check the quotation marks") from error
