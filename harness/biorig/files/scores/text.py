"""Reads scores in text, as a table with a header, a matrix, or unnamed columns."""

import re
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path
from statistics import multimode

import polars as pl

from biorig.errors import Argument, BadInput
from biorig.files.formats.text import MIB, SEPARATORS
from biorig.files.scores.cells import NUMBER, is_score, label_of, normalised
from biorig.files.scores.columns import columns_of, is_header, roles_in
from biorig.files.scores.headerless import headerless_table, unknown_layout
from biorig.files.scores.rows import Line, read_rows, separator_of, top_lines, trimmed
from biorig.files.scores.score_list import listed_lines
from biorig.files.scores.table import LINE, Asked, Content, Table

MAX_LINE_LENGTH = MIB  # of those at the top, which are tried in each layout

_COMMENT = re.compile(r"^#(?![A-Z/0]+[!?]?$).*", re.M)  # but not #N/A or its like
_PANDAS_HEADER = re.compile(r",0(,1(,2(,3(,4)?)?)?)?")  # above an index and unnamed columns
_MANY_LINES = 20  # for a matrix of so few references
_ENDS_IN_FRACTION = re.compile(r"[,;\t]-?\d+\.\d+$")  # as no header does
_FREE_TEXT = "decisionproperties"  # ends a row of NIST's PAD log, with spaces and quotes in it


def read_text_table(path: Path, data: bytes, asked: Asked) -> Table:
    """Reads text, in UTF-8, in any layout."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    top = top_lines(data)
    if not top:
        raise BadInput(f"{path}: the file is empty; is it the right one?")
    if asked.content is Content.ONE_CLASS and (listed := listed_lines(path, data, top, asked)):
        return listed
    if long := [line.number for line in top if len(line.text) > MAX_LINE_LENGTH]:
        raise BadInput(f"{path}: line {long[0]}: over the limit of 1 MiB; give a row to a score")
    if header := _header(top, asked):
        return _read_named(path, data, top, *header, asked)
    named = [name for _, name in asked.chosen if not name.isdecimal()]
    if named and asked.content is Content.LABELLED:
        name = dict(asked.chosen).get("score", "score")
        raise BadInput(
            f"{path}: no header has a column {name!r}; correct or leave out ", Argument("columns")
        )
    if (
        asked.content is Content.LABELLED
        and not asked.chosen
        and (matrix := _matrix(path, data, top))
    ):
        return matrix
    return _read_headerless(path, data, top, asked)


def _header(top: list[Line], asked: Asked) -> tuple[Line, str] | None:
    """Returns the line that names the most roles, and its separator."""
    best, most = None, (0, 0)
    for line, below in zip(top, [*top[1:], top[-1]], strict=True):
        if _ENDS_IN_FRACTION.search(line.text[-40:]):
            continue
        # The first stands for a lone column too, which may hold decimal commas.
        for separator in ["|", *(mark for mark in "\t;, " if mark in line.text)]:
            cells = line.cells(separator)
            is_title = separator == " " and len(cells) != len(below.cells(" "))
            if is_score(cells[-1] or "x") or (is_title and normalised(cells[-1]) != _FREE_TEXT):
                continue
            if (
                is_header(cells, asked, below.cells(separator))
                and (size := (len(roles_in(cells, asked)), len(cells))) > most
            ):
                best, most = (line, separator), size
    return best


def _read_named(
    path: Path, data: bytes, top: list[Line], header: Line, separator: str, asked: Asked
) -> Table:
    names = trimmed(header.cells(separator))
    titles = top.index(header)
    first = [line.cells(separator) for line in top[titles + 1 :] if line.text != header.text]
    places = columns_of(path, names, asked, first)
    width = len(names)
    if separator == " " and normalised(names[-1]) == _FREE_TEXT:
        width -= 1
        data = re.sub(rb"(?m)^((?: *\S+){%d}) .*" % width, rb"\1", data)
    frame, notes = read_rows(path, data, header.number + 1, separator, width, places)
    again = 0
    if "score" in places and frame["score"].dtype == pl.String:
        rows = frame.filter(pl.col("score").ne_missing(names[places["score"]]))  # logs, end to end
        frame, again = rows, len(frame) - len(rows)
    return Table(path, "a table", names, places, [frame], len(frame), titles + again, notes=notes)


def _matrix(path: Path, data: bytes, top: list[Line]) -> Table | None:
    """Reads a matrix, if the text is one: references along the top, probes down the left."""
    if _PANDAS_HEADER.fullmatch(top[0].text) and len(top) > _MANY_LINES:
        return None
    for separator in SEPARATORS:
        rows = [trimmed(line.cells(separator)) for line in top]
        for place, (corner, *ids) in enumerate(rows[:-1]):
            below = rows[place + 1 :]
            probes = [row[0] for row in below]
            if (
                len(ids) > 1
                and not NUMBER.fullmatch(corner)
                and any(map(is_score, (cell for row in below for cell in row[1:2])))  # no second id
                and 2 * sum(map(is_score, below[0][1:])) >= len(below[0][1:])
                and (not corner or (corner not in probes + ids and set(ids) & set(probes)))
            ):
                table = _unfolded(path, data, top[place], separator, ids)
                return replace(table, passed_over=place)
    return None


def _unfolded(path: Path, data: bytes, header: Line, separator: str, ids: list[str]) -> Table:
    if len(set(ids)) < len(ids) or not all(ids):
        raise BadInput(f"{path}: line {header.number}: give each column along the top its own id")
    columns = {"probe": 0} | {str(place): place for place in range(1, len(ids) + 1)}
    wide, _ = read_rows(path, data, header.number + 1, separator, len(columns), columns)
    if len(again := wide.filter(~pl.col("probe").is_first_distinct())):
        raise BadInput(f"{path}: line {again[LINE][0]}: this id has a second row; keep one")
    blank = pl.all_horizontal(pl.exclude(LINE, "probe").is_null())
    if len(stray := wide.filter(blank & ~pl.col("probe").is_in(ids))):
        raise BadInput(f"{path}: line {stray[LINE][0]}: a row without scores; remove it")
    frame = wide.unpivot(index=[LINE, "probe"], variable_name="reference", value_name="score")
    named = pl.col("reference").replace_strict(list(columns)[1:], ids)
    places = {"probe": 0, "reference": 1, "score": 2}
    names = ["the first column", "the top row", "each other cell"]
    return Table(path, "a matrix", names, places, [frame.with_columns(named)], len(frame))


def _read_headerless(path: Path, data: bytes, top: list[Line], asked: Asked) -> Table:
    """Reads columns that have no header. It passes over comments and a title."""
    first, separator, width = _headerless_layout(path, top, asked)
    if asked.content is Content.ONE_CLASS:
        _check_one_class(path, data, top)
    passed_over = sum(not _COMMENT.match(line.text) for line in top[: top.index(first)])
    if b"#" in data:
        data, comments = re.subn(_COMMENT.pattern.encode(), b" ", data, flags=re.M)
        passed_over += comments
    columns = {f"c{place}": place for place in range(width)}
    frame, notes = read_rows(path, data, first.number, separator, width, columns)
    if not len(frame):
        raise unknown_layout(path, first.number)
    table = headerless_table(path, "columns without a header", frame, asked)
    _check_short_rows(table, data, frame, separator)
    if top[0].text == "0" and top[1:] and all("." in line.text for line in top[1:]):
        notes = [*notes, f"{path}: the first line, 0, is taken as a score; remove it if a header"]
    return replace(table, passed_over=passed_over, notes=[*table.notes, *notes])


def _check_short_rows(table: Table, data: bytes, frame: pl.DataFrame, separator: str) -> None:
    """Refuses a row in which a cell may have moved into the score's place, or that is no row."""
    width, short = len(table.names), frame.filter(pl.nth(-1).is_null())[LINE]
    if separator != " ":
        lines = data.split(b"\n") if len(short) and width > 1 else []
        short = pl.Series([n for n in short if lines and separator.encode() not in lines[n - 1]])
    elif table.places.get("score", width - 1) == width - 1:
        return
    if len(short):
        raise BadInput(f"{table.path}: line {short[0]}: a cell is missing; fill all {width}")


def _headerless_layout(path: Path, top: list[Line], asked: Asked) -> tuple[Line, str, int]:
    """Returns the first row's line, the separator, and the number of columns."""
    lines = [line for line in top if not _COMMENT.match(line.text)]
    data = list(dropwhile(_is_title, lines))
    if not data:
        raise unknown_layout(path, top[0].number)
    first, separator = data[0], separator_of(data[0].text)
    cells = first.cells(separator)
    widths = [len(trimmed(line.cells(separator))) for line in data]
    # Empty scores make lines short, and separators at their ends make them long.
    width = len(cells) if separator != " " and len(cells) in widths else max(multimode(widths))
    titles = lines[: -len(data)]
    if asked.content is Content.KEY:
        is_row = any(label_of(cell) is not None for cell in cells)
    else:
        is_row = any(map(is_score, cells))
    if not is_row or (titles and not any(cells)):
        raise unknown_layout(path, first.number)
    if len(trimmed(cells)) == 1 < len(cells) and " " in cells[0]:
        raise BadInput(
            f"{path}: line {first.number}: a title, or a failure? Remove it, or write nan in it"
        )
    has_header = titles and len(trimmed(titles[-1].cells(separator))) == width > 1
    if has_header and not _PANDAS_HEADER.fullmatch(titles[-1].text):
        raise unknown_layout(path, titles[-1].number)
    return first, separator, width


def _is_title(line: Line) -> bool:
    *others, last = (cell.strip('"') for cell in re.split(r"[\s,;|]", line.text.strip()))
    is_labelled = bool(others) and label_of(last) is not None
    if line.text.startswith("sep=") or _PANDAS_HEADER.fullmatch(line.text):
        return True
    return not (is_score(last) or is_labelled or re.search(r"\d", line.text))


def _check_one_class(path: Path, data: bytes, top: list[Line]) -> None:
    """Refuses decimal commas and a total, which reading only the last cell would hide."""
    commas = [line for line in top if "," in line.text and re.search(r"\d", line.text)]
    if commas and all(re.fullmatch(r"\s*-?\d+,\d+(e[-+]?\d+)?\s*", n.text, re.I) for n in commas):
        raise BadInput(
            f"{path}: line {commas[0].number}: the comma in {commas[0].text!r} could mark "
            "decimals or columns; use decimal points, or add a header"
        )
    if total := re.search(
        r"(?im)^\W*(total|sum|mean|average)\b.*\s*\Z", data[-200:].decode(errors="ignore")
    ):
        raise BadInput(f"{path}: the last line, {total[0].strip()!r}, is no comparison; remove it")
