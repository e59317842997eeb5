"""The cells of a table of ATTEMPTs, by column."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import islice, zip_longest
from pathlib import Path
from typing import TypeVar

from biorig.errors import Argument, BadInput
from biorig.files.attempts.headers import Headers
from biorig.files.attempts.layout import Column, Layout
from biorig.files.attempts.refusals import Refusals
from biorig.files.formats.records import is_no_record, is_workbook, table_rows
from biorig.files.formats.text import MAX_COLUMNS, MIB, NoHeader, Row, SeveralSheets, read_bytes

MAX_BYTES = 128 * MIB
MAX_ROWS = 500_000

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class Sheet:
    """A table's header and cells. `numbers` are its rows', as a spreadsheet shows them."""

    def __init__(self, path: Path, layout: Layout, also: Mapping[str, Column]) -> None:
        self.digest = sha256(read_bytes(path, MAX_BYTES)).hexdigest()
        self.is_workbook = is_workbook(path)
        self.title: str | None = None  # in a workbook
        self.other_sheets: list[str] = []  # that have rows
        (self.header, names), *rows = _rows(path, layout, also, self._note_sheets)
        if any(names[MAX_COLUMNS:]):
            raise BadInput(f"{path}: over the limit of {MAX_COLUMNS} columns; remove some")
        if len(rows) > MAX_ROWS:
            raise BadInput(f"{path}: more than the limit of {MAX_ROWS:,} rows; split it by TEST")
        self.headers, self._layout = Headers(names, layout, also), layout
        self.refusals = Refusals()
        for fault in self.headers.faults:
            self.refusals.add([self.header], fault, "columns")
        lowered = [name.lower() for name in names[:MAX_COLUMNS]]
        self.passed_over = [
            number
            for number, cells in rows
            if is_no_record(cells, lowered) and not self._is_attempt(cells)
        ]
        if passed_over := set(self.passed_over):
            rows = [row for row in rows if row[0] not in passed_over]
        if not rows:
            raise BadInput(f"{path}: there is no row below the header")
        if wide := [number for number, cells in rows if any(cells[len(names) :])]:
            cure = "give each column a header, and put quotes around a cell with a separator"
            self.refusals.add(wide, f"it has more cells than the header; {cure}")
        self.numbers = [number for number, _ in rows]
        columns = zip_longest(names, *(cells for _, cells in rows), fillvalue="")
        self.cells = [column[1:] for column in islice(columns, len(names))]

    def _note_sheets(self, title: str, others: list[str]) -> None:
        self.title, self.other_sheets = title, others

    def _is_attempt(self, cells: list[str]) -> bool:
        """Whether a row that begins as a comment or a total does has a SUBJECT and an outcome."""
        subject, outcome = (
            "".join(cells[at] for at in self.headers.places.get(column, ()) if at < len(cells))
            for column in (Column.SUBJECT, Column.OUTCOME)
        )
        if (first := next(filter(None, cells))).startswith(
            "# "
        ) and first not in self.headers.names:
            return bool(subject and outcome)
        is_header = outcome.lower() == "".join(self.headers.of(Column.OUTCOME)).lower()
        return subject not in ("", first) and outcome[:1].isalpha() and not is_header

    def has(self, column: Column) -> bool:
        return column in self.headers.places or column in self._layout.constants

    def texts(self, column: Column) -> Sequence[str]:
        """Returns a column's cells. They are its constant, or empty, if the table lacks it."""
        if not (places := self.headers.places.get(column)):
            return [self._layout.constants.get(column, "")] * len(self.numbers)
        if not places[1:]:
            return self.cells[places[0]]
        parts = zip(*(self.cells[at] for at in places), strict=True)
        return [" ".join(filter(None, each)) for each in parts]

    def read(self, column: Column, parse: Callable[[str], T]) -> list[T | None]:
        """Returns what `parse` makes of each of a column's cells, and None for an empty one."""

        def parsed(text: str, _: int) -> T | None:
            return parse(unguarded(text)) if text else None

        return self.each(self.texts(column), parsed, column)

    def each(
        self, keys: Sequence[K], parse: Callable[[K, int], T], name: str = ""
    ) -> list[T | None]:
        """Parses each different key once, with how many rows have it. A ValueError refuses them."""
        values: dict[K, T | None] = {}
        errors: dict[K, ValueError] = {}
        for key, rows in Counter(keys).items():
            try:
                values[key] = parse(key, rows)
            except ValueError as error:
                values[key], errors[key] = None, error
        for number, key in zip(self.numbers, keys, strict=True) if errors else ():
            if refused := errors.get(key):
                cause = f"{name}: {refused}" if name else str(refused)
                self.refusals.add([number], cause, getattr(refused, "option", None))
        return list(map(values.__getitem__, keys))


def unguarded(text: str) -> str:
    """Returns a text without the mark by which an export keeps it from being a formula."""
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def _rows(
    path: Path,
    layout: Layout,
    also: Mapping[str, Column],
    on_sheets: Callable[[str, list[str]], None],
) -> list[Row]:
    """Returns the header and the rows. One with no known name is the first row of words."""

    def under(is_header: Callable[[list[str]], bool]) -> list[Row]:
        wanted = "columns for the SUBJECT and the outcome"
        rows = table_rows(
            path, MAX_BYTES, is_header, wanted, layout.sheet, as_shown=True, on_sheets=on_sheets
        )
        try:
            return list(islice(rows, MAX_ROWS + 2))
        except SeveralSheets as error:
            cure = "put their rows on one sheet or, if only one is of this evaluation, name it in "
            raise BadInput(error.args[0], cure, Argument("sheet")) from None

    with suppress(NoHeader):
        return under(lambda cells: Headers.are_in(cells, layout, also))
    return under(lambda cells: sum(cell[:1].isalpha() for cell in cells) > 1)
