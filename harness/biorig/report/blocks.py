"""The few kinds of block that a report is laid out in, for both the PDF and the page.

Every string is plain text, and neither of them reads any as markup.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, TypeVar

from msgspec import Struct, convert, to_builtins
from msgspec.structs import replace

MAX_ROWS = 1_000  # of a table; report.json has them all
MAX_REFERENCE_LENGTH = 40

Tone = Literal["plain", "quiet", "good", "bad", "open"]


class Gauge(Struct):
    """A rate within its interval, and its criterion, as shares of the gauge's width."""

    low: float
    value: float
    high: float
    limit: float | None


class Cell(Struct):
    text: str
    note: str = ""  # smaller, on a line of its own
    tone: Tone = "plain"
    strong: bool = False
    mono: bool = False
    gauge: Gauge | None = None


class Column(Struct):
    title: str
    width: float  # its share of the table
    numeric: bool = False
    refers: bool = False  # to names that stand in full elsewhere, so long ones are cut here


class _Block(Struct, tag_field="kind", tag=str.lower):
    pass


class Heading(_Block):
    text: str
    level: Literal[0, 1, 2, 3] = 1  # 1 and 2 are numbered, and are in the contents
    badge: Cell | None = None
    number: str = ""


class Paragraph(_Block):
    text: str
    tone: Tone = "plain"


class Notice(_Block):
    """A box, for a verdict or something that must not be missed."""

    word: str
    lines: list[Cell]
    tone: Tone


class Facts(_Block):
    rows: list[tuple[str, Cell]]


class Table(_Block):
    columns: list[Column]
    rows: list[list[Cell]]
    caption: str = ""


class Figure(_Block):
    image: str  # its name among the document's images
    caption: str
    remark: str = ""  # the lab's own words, after the caption


class Gallery(_Block):
    """Pictures, side by side where they fit."""

    figures: list[Figure]
    small: bool = False  # many to a row, as on a contact sheet


class Card(_Block):
    """A compact entry: a name and some facts, with small pictures beside them."""

    name: str
    rows: list[tuple[str, Cell]]
    figures: list[Figure]


Block = Heading | Paragraph | Notice | Facts | Table | Figure | Gallery | Card
Content = Cell | str | int


class Document(Struct):
    id: str
    title: str
    toe: str
    subtitle: str
    lab: str
    address: str
    logo: str | None
    marks: list[str]  # on every page
    front: list[Block]
    body: list[Block]


class Letter(Document):
    """One page, which is all front."""

    to: Cell
    references: list[tuple[str, str]]
    signed: Cell


_Document = TypeVar("_Document", bound=Document)


def texts_in(data: Any) -> Iterator[str]:
    """Yields every string in some data."""
    waiting = deque([to_builtins(data)])
    while waiting:
        if isinstance(each := waiting.popleft(), str):
            yield each
        elif isinstance(each, dict | list | tuple):
            waiting += each.values() if isinstance(each, dict) else each


def reworded(document: _Document, reword: Callable[[str], str]) -> _Document:
    """Returns a copy in which each text has gone through `reword`."""

    def copy(data: Any) -> Any:
        if isinstance(data, dict):  # an image's name is no text
            return {key: each if key == "image" else copy(each) for key, each in data.items()}
        if isinstance(data, list | tuple):
            return [copy(each) for each in data]
        return reword(data) if isinstance(data, str) else data

    return convert(copy(to_builtins(document)), type(document))


def cell(content: Content) -> Cell:
    if isinstance(content, Cell):
        return content
    return Cell(f"{content:,}" if isinstance(content, int) else str(content))


def facts(rows: Iterable[tuple[str, Content | None]]) -> Facts:
    """Returns a list of named facts, without those that are empty."""
    return Facts([(name, cell(value)) for name, value in rows if value not in (None, "")])


def table(*columns: Column, rows: Iterable[Sequence[Content]], caption: str = "") -> list[Block]:
    """Returns a table without its empty columns, or nothing if it has no rows."""
    if not (given := list(rows)):
        return []
    if len(given) > MAX_ROWS:
        caption += f" The first {MAX_ROWS:,} of {len(given):,} rows; report.json has them all."
    cells = [[*map(cell, row)] for row in given[:MAX_ROWS]]
    for n in (n for n, column in enumerate(columns) if column.refers):
        _cut_names([row[n] for row in cells], once=n == 0)
    used = [n for n in range(len(columns)) if any(row[n].text or row[n].gauge for row in cells)]
    kept = [[row[n] for n in used] for row in cells]
    return [Table([columns[n] for n in used], kept, caption.strip())]


def _cut_names(column: list[Cell], once: bool) -> None:
    """Shortens names unless two would become alike. `once` fades one that repeats the last."""
    names = {name for each in column for name in (each.text, each.note)}
    brief = {name: cut(name, MAX_REFERENCE_LENGTH) for name in names}
    are_distinct, above = len(set(brief.values())) == len(names), None
    for each in column:
        named = each.text, each.note
        if once and named == above:
            each.tone, each.strong = "quiet", False
        if are_distinct:
            each.text, each.note = brief[each.text], brief[each.note]
        above = named


def numbered(blocks: Iterable[Block]) -> Iterator[Block]:
    """Numbers the headings, and leaves out lists of facts that are empty."""
    section = part = 0
    for block in blocks:
        if isinstance(block, Heading) and block.level in (1, 2):
            section, part = (section + 1, 0) if block.level == 1 else (section, part + 1)
            yield replace(block, number=f"{section}.{part}" if part else f"{section}")
        elif not isinstance(block, Facts) or block.rows:
            yield block


def cut(name: str, most: int) -> str:
    """Shortens a name in the middle, since names often differ only at the end."""
    return name if len(name) <= most else f"{name[: most - 13]}…{name[-12:]}"


def as_codes(characters: Iterable[str]) -> dict[int, str]:
    """Returns a table for `str.translate` that spells these characters as [U+XXXX]."""
    return {ord(each): f"[U+{ord(each):04X}]" for each in characters}
