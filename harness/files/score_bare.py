"""Score files without a header, as bob and pyeer write them."""

import re
from itertools import dropwhile
from pathlib import Path
from statistics import multimode

import polars as pl

from harness.errors import BadInput
from harness.files.score_cells import is_score
from harness.files.score_columns import Table
from harness.files.score_rows import Line, read_rows, trimmed

_COMMENT = re.compile(r"^#(?![A-Z/0]+[!?]?$).*", re.M)  # but not #N/A or its like
_BARE = {  # by the number of columns: bob's, pyeer's for a CMC, and bob's again
    2: {"mated": 0, "score": 1},
    3: {"probe": 0, "reference": 1, "score": 2},
    4: {"reference": 0, "probe": 1, "search": 2, "score": 3},
    5: {"reference": 0, "probe": 2, "search": 3, "score": 4},
}


def read_bare(path: Path, text: str, top: list[Line], one_class: bool) -> Table:
    """No header, and the score last on each line. Comments and a title are passed over."""
    first, separator, width = _bare_layout(path, top)
    if one_class:
        _check_one_class(path, text, top)
    elif width == 1:
        raise BadInput(f"{path}: has only scores; give two such files as --mated and --non-mated")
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
    """The first line of scores, the separator, and the number of columns."""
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
    """As a matrix without its ids has."""
    return len(cells) > 2 and all(re.fullmatch(r"-?\d*[.,]\d+(e.*)?", cell) for cell in cells[:2])


def _is_title(line: Line) -> bool:
    last = re.split(r"[\s,;|]", line.text.strip())[-1].strip('"')
    return not is_score(last) and not re.search(r"\d", line.text)


def _unknown(path: Path, line: Line) -> BadInput:
    return BadInput(
        f"{path}: line {line.number}: not a known layout of scores; give a header with score, "
        "and mated or reference and probe, or name your own with --column ROLE=NAME"
    )


def _check_one_class(path: Path, text: str, top: list[Line]) -> None:
    """Only the last cell of a line is read, so nothing else would show these."""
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
