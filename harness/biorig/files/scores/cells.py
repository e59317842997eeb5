"""Parses the cells of a score table: numbers, yes or no, and names. It guesses at nothing."""

import re
import unicodedata
from typing import NoReturn

import numpy as np
import polars as pl

from biorig.errors import BadInput
from biorig.files.scores.columns import LINE, Table, normalised
from biorig.stats.arrays import Flags, Floats, Numbers

NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|[-+]?inf", re.I)
_NO_SCORE = (
    r"(?i)^(|-|n/?a|[-+]?nan|null|none|fta|fte|#(n/a|div/0!|value!|num!|ref!|name\?|null!))$"
)
_YES = {"1", "true", "yes", "y", "mated", "mate", "genuine", "gen", "target", "same", "match"}
_NO = {"0", "false", "no", "n", "nonmated", "nonmate", "impostor", "imposter", "imp", "nontarget"}
_TRUTH = dict.fromkeys([*_YES, "bonafide"], True) | dict.fromkeys(
    [*_NO, "different", "nonmatch", "attack"], False
)
_SLIPS = re.compile(r"^0+(?=\d)|\.0*$|\x1b\[[\d;]*m|[\x00-\x1f\u200b\ufeff]")
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean"}


class Cells:
    """Reads a batch of rows column by column. A bad cell raises BadInput with its line."""

    def __init__(self, table: Table, frame: pl.DataFrame) -> None:
        self._table = table
        self._frame = frame

    def refuse(self, role: str, wrong: Flags | pl.Series, why: str) -> NoReturn:
        row = self._frame.filter(pl.Series(wrong)).row(0, named=True)
        cell = "" if row[role] is None else str(row[role])[:60]
        raise BadInput(f"{self._table.path}: {self._table.place} {row[LINE]}: {cell!r} {why}")

    def numbers(self, role: str) -> Floats:
        """Returns a column's numbers, with NaN where a cell is empty or says that it has none."""
        cells = self._frame[role]
        if not cells.dtype.is_numeric():
            cells = self._parsed(role, cells.cast(pl.String))
        return cells.cast(pl.Float64).to_numpy()

    def _parsed(self, role: str, cells: pl.Series) -> pl.Series:
        cells = cells.str.strip_chars().str.strip_chars('"').str.replace("\N{MINUS SIGN}", "-")
        numbers = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
        if (wrong := numbers.is_null() & ~cells.str.contains(_NO_SCORE)).any():
            self.refuse(role, wrong, f"is not a {role}; write a plain number, or leave it empty")
        if (commas := cells.str.contains(",", literal=True)).any():
            grouped = cells.str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$")
            if cells.str.contains(".", literal=True).any() or not (commas & ~grouped).any():
                self.refuse(role, commas, "has a comma that may mark thousands; use decimal points")
        return numbers

    def flags(self, role: str) -> Flags:
        """Returns a column of yes or no, such as `mated`."""
        words, codes = self._distinct(role)
        meant = [_truth(word) for word in words]
        if None in meant:
            unknown = np.array([truth is None for truth in meant])[codes]
            self.refuse(role, unknown, f"does not say whether the row is {role}; write 1 or 0")
        if "0" in words and "-1" in words:
            negative = codes == words.index("-1")
            self.refuse(
                role, negative, "stands beside 0, and one of them may mean unknown; use one"
            )
        return np.array(meant, bool)[codes]

    def names(self, role: str, known: dict[str, int], needed: bool) -> Numbers:
        """Returns each row's name as its number in `known`, to which it adds new names."""
        names, codes = self._distinct(role)
        if needed and any(wrong := [not name or name.casefold() in _SUMMARIES for name in names]):
            why = f"is no {role} id; fill it in, or remove the row if it is not a comparison"
            self.refuse(role, np.array(wrong)[codes], why)
        return np.array([known.setdefault(name, len(known)) for name in names], np.int32)[codes]

    def _distinct(self, role: str) -> tuple[list[str], Numbers]:
        cells = self._frame[role].cast(pl.String).fill_null("")
        if self._frame[role].dtype.is_float():  # as pandas leaves whole numbers
            cells = cells.str.strip_suffix(".0").replace("NaN", "")
        distinct = cells.unique()
        codes = cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return [unicodedata.normalize("NFC", n.strip().strip('"')) for n in distinct], codes


def _truth(word: str) -> bool | None:
    if number := re.fullmatch(r"([-+]?[01])([.,]0*)?", word):
        return int(number[1]) == 1
    return None if re.search(r"\d", word) else _TRUTH.get(normalised(word))


def without_slips(name: str) -> str:
    """Returns an id without the case, zeros and marks that a hand or a spreadsheet may alter."""
    return _SLIPS.sub("", unicodedata.normalize("NFKC", name).casefold())


def is_score(cell: str) -> bool:
    """Tells whether a cell is a number, or a word for a missing score."""
    return bool(NUMBER.fullmatch(cell) or re.fullmatch(_NO_SCORE, cell))
