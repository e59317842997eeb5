"""Recognises the layout of scores in text: a table with a header, a matrix, or bare columns."""

import re
from collections.abc import Mapping
from itertools import dropwhile, islice
from pathlib import Path
from statistics import multimode

import polars as pl

from biorig.errors import Argument, BadInput
from biorig.files.formats.delimited import HEADER_WITHIN, SEPARATORS
from biorig.files.formats.text import MIB
from biorig.files.scores.cells import NUMBER, is_score
from biorig.files.scores.columns import LINE, Table, columns_of, names_distances, roles_in
from biorig.files.scores.rows import Line, read_rows, trimmed

MAX_LINE_LENGTH = MIB  # of those at the top, which are tried in each layout

_COMMENT = re.compile(r"^#(?![A-Z/0]+[!?]?$).*", re.M)  # but not #N/A or its like
_BARE = {  # by the number of columns: bob's, pyeer's for a CMC, and bob's again
    2: {"mated": 0, "score": 1},
    3: {"probe": 0, "reference": 1, "score": 2},
    4: {"reference": 0, "probe": 1, "search": 2, "score": 3},
    5: {"reference": 0, "probe": 2, "search": 3, "score": 4},
}


def read_text_table(path: Path, text: str, chosen: Mapping[str, str], one_class: bool) -> Table:
    """Reads text in any layout. `one_class` is for only mated or only non-mated scores."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    found = islice(
        re.finditer(r"^[^\S\n]*[^\s,;|].*|^[,;| \t]+[^\s,;|].*", text, re.M), HEADER_WITHIN
    )
    top = [Line(text.count("\n", 0, line.start()) + 1, line.start(), line[0]) for line in found]
    if not top:
        raise BadInput(f"{path}: the file is empty; is it the right one?")
    if long := [line.number for line in top if len(line.text) > MAX_LINE_LENGTH]:
        raise BadInput(f"{path}: line {long[0]}: over the limit of 1 MiB; give a row to a score")
    if header := _header(top, chosen):
        line, separator = header
        names = trimmed(line.cells(separator))
        columns = columns_of(path, names, chosen)
        frame, notes = read_rows(path, text, line.following(), separator, len(names), columns)
        return Table(path, [frame], names_distances(names[columns["score"]]), notes=notes)
    if chosen and not one_class:
        name = chosen.get("score", "score")
        raise BadInput(
            f"{path}: no header has a column {name!r}; correct or leave out ", Argument("columns")
        )
    if not one_class and (matrix := _matrix(path, text, top)):
        return matrix
    return _read_bare(path, text, top, one_class)


def _header(top: list[Line], chosen: Mapping[str, str]) -> tuple[Line, str] | None:
    """Returns the line that names a score and the most other roles, and its separator."""
    best, most = None, (0, 0)
    for line, below in zip(top, [*top[1:], top[-1]], strict=True):
        for separator in [*reversed(SEPARATORS), " "]:  # a lone column may hold decimal commas
            cells = line.cells(separator)
            if is_score(cells[-1] or "x") or (
                separator == " " and len(cells) != len(below.cells(" "))
            ):
                continue  # a row of scores, or a title
            roles = roles_in(cells, chosen)
            if "score" in roles and (len(roles), len(cells)) > most:
                best, most = (line, separator), (len(roles), len(cells))
    return best


def _matrix(path: Path, text: str, top: list[Line]) -> Table | None:
    """Reads a matrix, if the text is one: references along the top, probes down the left."""
    for separator in SEPARATORS:
        rows = [trimmed(line.cells(separator)) for line in top]
        for place, (corner, *ids) in enumerate(rows[:-1]):
            below = rows[place + 1 :]
            probes = [row[0] for row in below]
            if (
                len(ids) > 1
                and not NUMBER.fullmatch(corner)
                and 2 * sum(map(is_score, below[0][1:])) >= len(below[0][1:])
                and (not corner or (corner not in probes + ids and set(ids) & set(probes)))
            ):
                return _unfolded(path, text, top[place], separator, ids)
    return None


def _unfolded(path: Path, text: str, header: Line, separator: str, ids: list[str]) -> Table:
    if len(set(ids)) < len(ids) or not all(ids):
        raise BadInput(f"{path}: line {header.number}: give each column along the top its own id")
    columns = {"probe": 0} | {str(place): place for place in range(1, len(ids) + 1)}
    wide, _ = read_rows(path, text, header.following(), separator, len(columns), columns)
    if len(again := wide.filter(~pl.col("probe").is_first_distinct())):
        raise BadInput(f"{path}: line {again[LINE][0]}: this id has a second row; keep one")
    blank = pl.all_horizontal(pl.exclude(LINE, "probe").is_null())
    if len(stray := wide.filter(blank & ~pl.col("probe").is_in(ids))):
        raise BadInput(f"{path}: line {stray[LINE][0]}: a row without scores; remove it")
    frame = wide.unpivot(index=[LINE, "probe"], variable_name="reference", value_name="score")
    named = pl.col("reference").replace_strict(list(columns)[1:], ids)
    return Table(path, [frame.with_columns(named)])


def _read_bare(path: Path, text: str, top: list[Line], one_class: bool) -> Table:
    """Reads columns that have no header and end in the score. It skips comments and a title."""
    first, separator, width = _bare_layout(path, top)
    if one_class:
        _check_one_class(path, text, top)
    elif width == 1:
        raise BadInput(
            f"{path}: has only scores; give two such files as ",
            Argument("mated"),
            " and ",
            Argument("non_mated"),
        )
    elif width not in _BARE or _has_fractions_for_ids(first.cells(separator)[:width]):
        raise _unknown(path, first)
    if "#" in text:
        text = _COMMENT.sub(" ", text)
    columns = {"score": width - 1} if one_class else _BARE[width]
    start = sum(len(line) + 1 for line in text.split("\n", first.number - 1)[:-1])
    frame, notes = read_rows(path, text, first._replace(start=start), separator, width, columns)
    if "search" in columns:  # bob marks an attack by the probe's id
        attack = pl.col("probe").str.contains("^attack(/|$)")
        frame = frame.with_columns(
            species=pl.when(attack).then("probe"),
            probe=pl.when(attack).then("reference").otherwise("probe"),
        )
    return Table(path, [frame], notes=notes)


def _bare_layout(path: Path, top: list[Line]) -> tuple[Line, str, int]:
    """Returns the first line of scores, the separator, and the number of columns."""
    lines = [line for line in top if not _COMMENT.match(line.text)]
    data = list(dropwhile(_is_title, lines))
    if not data:
        raise _unknown(path, top[0])
    first, separator = data[0], _separator(data[0].text)
    cells = first.cells(separator)
    widths = [len(trimmed(line.cells(separator))) for line in data]
    # Empty scores make lines short, and separators at their ends make them long.
    width = len(cells) if separator != " " and len(cells) in widths else max(multimode(widths))
    titles = lines[: -len(data)]
    if not is_score(cells[-1]) or (titles and not any(cells)):
        raise _unknown(path, first)
    if titles and len(trimmed(titles[-1].cells(separator))) == width > 1:  # a header, then
        raise _unknown(path, titles[-1])
    return first, separator, width


def _has_fractions_for_ids(cells: list[str]) -> bool:
    """Tells whether a row looks like that of a matrix without its ids."""
    return len(cells) > 2 and all(re.fullmatch(r"-?\d*[.,]\d+(e.*)?", cell) for cell in cells[:2])


def _is_title(line: Line) -> bool:
    last = re.split(r"[\s,;|]", line.text.strip())[-1].strip('"')
    return not is_score(last) and not re.search(r"\d", line.text)


def _unknown(path: Path, line: Line) -> BadInput:
    return BadInput(
        f"{path}: line {line.number}: not a known layout of scores; give a header with score, "
        "and mated or reference and probe, or name your own with ",
        Argument("columns"),
        " ROLE=NAME",
    )


def _check_one_class(path: Path, text: str, top: list[Line]) -> None:
    """Refuses decimal commas and a total, which reading only the last cell would hide."""
    commas = [line for line in top if "," in line.text and re.search(r"\d", line.text)]
    if commas and all(re.fullmatch(r"\s*-?\d+,\d+(e[-+]?\d+)?\s*", n.text, re.I) for n in commas):
        raise BadInput(
            f"{path}: line {commas[0].number}: the comma in {commas[0].text!r} could mark "
            "decimals or columns; use decimal points, or add a header"
        )
    if total := re.search(r"(?im)^\W*(total|sum|mean|average)\b.*\s*\Z", text[-200:]):
        raise BadInput(f"{path}: the last line, {total[0].strip()!r}, is no comparison; remove it")


def _separator(line: str) -> str:
    if re.fullmatch(r"[^,;|\t]*\S +-?\d+,\d+\s*", line):  # a decimal comma
        return " "
    return next((mark for mark in "\t;|," if mark in line.strip()), " ")
