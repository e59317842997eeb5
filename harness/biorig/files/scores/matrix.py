"""Reads a square of comparison scores, with ids along the top and down the left."""

import math
import re
from array import array
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from biorig.errors import BadInput
from biorig.files.formats.text import MIB, read_table, read_text

MAX_MATRIX_BYTES = 128 * MIB

_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Matrix:
    columns: dict[str, int]  # by the id that was enrolled
    rows: dict[str, "array[float]"]  # by the id that is presented

    def digest(self) -> str:
        """Returns a hash of the scores, which saving the file another way does not change."""
        digest = sha256(repr([list(self.columns), list(self.rows)]).encode())
        for scores in self.rows.values():
            digest.update(scores)
        return digest.hexdigest()


def read_matrix(path: Path) -> Matrix:
    table = read_table(
        path,
        read_text(path, MAX_MATRIX_BYTES),
        lambda cells: any(cells[1:]),
        "the enrolled ids along the top, from the second column on",
    )
    line, header = next(table)
    ids = _without_empty_end(header)[1:]
    columns = {name: place for place, name in enumerate(ids)}
    if len(columns) < len(ids):
        raise BadInput(f"{path}: line {line}: an id stands twice along the top; keep one")
    rows: dict[str, array[float]] = {}
    for line, cells in table:
        name, *scores = _without_empty_end(cells)
        try:
            if name in rows:
                raise ValueError(f"the id {name!r} has a second row; keep one")
            if len(scores) != len(ids):
                raise ValueError(f"{len(scores)} scores for {len(ids)} ids; give one for each")
            rows[name] = array("d", map(_score, scores))
        except ValueError as error:
            raise BadInput(f"{path}: line {line}: {error}") from error
    return Matrix(columns, rows)


def _without_empty_end(cells: list[str]) -> list[str]:
    while not cells[-1]:
        cells.pop()
    return cells


def _score(cell: str) -> float:
    if "," in cell and _THOUSANDS.fullmatch(cell):
        raise ValueError(f"the comma in {cell!r} could mark decimals or thousands; use a point")
    try:
        score = float(cell.replace(",", "."))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise ValueError(f"{cell!r} is not a score; write a number")
    return score
