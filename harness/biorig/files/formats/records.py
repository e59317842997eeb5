"""Reads a table of records from CSV or xlsx, and the names and dates in its cells."""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import date, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

from biorig.errors import BadInput
from biorig.files.formats.text import MAX_COLUMNS, MIB, Row, read_table, read_text
from biorig.method.profile.fields import clean_name, repeated

MAX_BYTES = 32 * MIB
MAX_RECORDS = 100_000

T = TypeVar("T")

_SUM = re.compile(r"(grand |sub-?)?totals?:?", re.IGNORECASE)

_DEFAULT_DAYS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001 (only their dates are used)


def read_records(
    path: Path,
    key: str,
    meant: Collection[str],
    parse: Callable[[int, dict[str, str]], T],
    most: int = MAX_RECORDS,
    renamed: Callable[[list[str]], list[str]] = list,
) -> list[T]:
    """Returns what `parse` makes of each row, from its line number and its cells by column.

    `parse` may raise ValueError. The header must have the column `key`. The columns that are
    `meant` bear on results, so one whose name is nearly theirs is refused. `renamed` takes the
    columns' names in lower case, and returns those to go by.
    """

    def is_header(cells: list[str]) -> bool:
        return key in renamed([*map(str.lower, cells)])

    rows = table_rows(path, MAX_BYTES, is_header, f"a column named {key}")
    line, header = next(rows)
    columns = renamed(written := [name.lower() for name in header[:MAX_COLUMNS]])
    records: list[T] = []
    try:
        if any(header[MAX_COLUMNS:]):
            raise ValueError(f"over the limit of {MAX_COLUMNS} columns; remove some")
        _check_header(columns, meant)
        for line, cells in rows:
            if is_no_record(cells, written):
                continue
            values = _values(columns, cells)
            if values.get(key, "").lower() == key:
                raise ValueError("this looks like a second header; remove the title above it")
            records.append(parse(line, values))
            if len(records) > most:
                raise ValueError(f"more than the limit of {most:,} rows; split it")
    except ValueError as error:
        raise BadInput(f"{path}: line {line}: {error}") from error
    return records


def read_name(column: str, cell: str) -> str:
    """Returns the cleaned id or name in a cell. Raises ValueError, which names the column."""
    try:
        return clean_name(cell)
    except ValueError as error:
        raise ValueError(f"the {column} {error}") from None


def filled(cells: dict[str, str]) -> dict[str, str]:
    return {column: cell for column, cell in cells.items() if cell}


def is_no_record(cells: list[str], columns: list[str]) -> bool:
    """Tells whether a row is a repeated header, a comment, a total, or has no letter or digit."""
    first = next(filter(None, cells))
    return (
        (cells[0].lower() == columns[0] and [*map(str.lower, cells[:MAX_COLUMNS])] == columns)
        or first.startswith("# ")
        or bool(_SUM.fullmatch(first))
        or not (first[0].isalnum() or any(map(str.isalnum, "".join(cells))))
    )


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")


def table_rows(
    path: Path,
    max_bytes: int,
    is_header: Callable[[list[str]], bool],
    wanted: str,
    sheet: str | None = None,
    as_shown: bool = False,
    on_sheets: Callable[[str, list[str]], None] | None = None,
) -> Iterator[Row]:
    """Yields the header and the rows below it. `as_shown` numbers rows, and not lines of text."""
    if is_workbook(path):
        from biorig.files.formats.xlsx import read_workbook

        return read_workbook(path, max_bytes, is_header, wanted, sheet, on_sheets)
    return read_table(path, read_text(path, max_bytes), is_header, wanted, as_shown)


def _check_header(columns: list[str], meant: Collection[str]) -> None:
    if twice := repeated(filter(None, columns)):
        raise ValueError(f"two columns are named {twice!r}; rename one")
    for wanted in sorted(set(meant) - set(columns)):
        for name in columns:
            if get_close_matches(wanted, re.findall("[a-z]+", name), cutoff=0.8):
                raise ValueError(
                    f"is the column {name!r} meant to be {wanted}? Name it so, or quite otherwise"
                )


def _values(columns: list[str], cells: list[str]) -> dict[str, str]:
    # A comma may be part of a name, unless it stands where further cells should.
    if len(cells) == 1 and set(cells[0]) & set(";|," if len(columns) > 1 else ";|"):
        raise ValueError("this row has another separator than the header; use one throughout")
    if any(cells[len(columns) :]):
        raise ValueError(
            "more cells than the header has; put quotes around a cell with a separator"
        )
    cells += [""] * (len(columns) - len(cells))
    return {name: cell for name, cell in zip(columns, cells, strict=False) if name}


def today() -> date:
    """Returns today's date in this computer's time zone."""
    return datetime.now().astimezone().date()


def possible_days(text: str) -> set[date]:
    """Returns the days that a text may mean: none, one, or two if day and month could swap."""
    from dateutil import parser  # here, since most tables have no date

    year_first = bool(re.match(r"\d{4}", text))
    day_first = [False] if year_first else [True] if "." in text else [False, True]
    found = set()
    for order in day_first if len(text) < 50 else ():
        try:
            days = {
                parser.parse(text, default=day, dayfirst=order, ignoretz=True).date()
                for day in _DEFAULT_DAYS
            }
        except (ValueError, OverflowError):
            continue
        if len(days) == 1:  # or a part was missing, and came from the default
            found |= days
    return found


def latest_reading(text: str) -> date | None:
    """Returns the last day that a text may mean. 27-01-03 may also begin with its year."""
    days = possible_days(text)
    if re.fullmatch(r"\d\d(-?)\d\d\1\d\d", text):
        days |= possible_days(f"20{text}")
    return max(days, default=None)


def read_date(column: str, text: str) -> date:
    """Returns the day in a cell. Raises ValueError if there is none, or it is ambiguous."""
    if len(days := possible_days(text)) != 1:
        cause = "could be either of two days" if days else "is no date"
        raise ValueError(f"{column}: {text!r} {cause}; write it as year-month-day")
    return days.pop()
