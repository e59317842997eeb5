"""The layouts of score files in text: a table with a header, a matrix, and bare columns."""

import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import polars as pl

from harness.errors import BadInput
from harness.files.score_bare import read_bare
from harness.files.score_cells import NUMBER, is_score
from harness.files.score_columns import LINE, Table, columns_of, names_distances, roles_in
from harness.files.score_rows import Line, read_rows, trimmed
from harness.files.table import HEADER_WITHIN, SEPARATORS
from harness.files.text import MIB

MAX_LINE_LENGTH = MIB  # of those at the top, which are tried in each layout


def read_text_table(path: Path, text: str, chosen: Mapping[str, str], one_class: bool) -> Table:
    """`one_class` is a file of only mated or only non-mated scores."""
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
        raise BadInput(f"{path}: no header has a column {name!r}; correct or leave out --column")
    if not one_class and (matrix := _matrix(path, text, top)):
        return matrix
    return read_bare(path, text, top, one_class)


def _header(top: list[Line], chosen: Mapping[str, str]) -> tuple[Line, str] | None:
    """The line that names a score and the most other roles, and its separator."""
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
    """References along the top and probes down the left, so that some id is in both places."""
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
