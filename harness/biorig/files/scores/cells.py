"""Parses the cells of a score table: numbers, labels and ids."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NoReturn

import numpy as np
import polars as pl

from biorig.errors import BadInput
from biorig.files.scores.table import LINE, Table
from biorig.stats.arrays import Flags, Floats, Numbers

NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|[-+]?inf", re.I)
NO_SCORE = r"(?i)^(|-|n/?a|[-+]?nan|null|none|fta|fte|#(n/a|div/0!|value!|num!|ref!|name\?|null!))$"
_LONGEST_NAME = 500
_SLIPS = re.compile(r"^0+(?=\d)|\.0*$|\x1b\[[\d;]*m|[\x00-\x1f\u200b\ufeff]")
_SUMMARIES = {"total", "totals", "grand total", "sum", "average", "mean"}
_SUCCESS = re.compile(r"0+(\.0*)?|ok|success|false|none|-|", re.I)
_DECISION = re.compile(r"(?i)accept|reject|pass|match(?!.*(err|fail))")


class Label(IntEnum):
    """What a cell says of its row. What a bare yes or no means depends on its column."""

    NO = 0
    YES = 1
    NON_MATED = 2
    MATED = 3
    BONA_FIDE = 4
    ATTACK = 5

    @property
    def is_class(self) -> bool:
        return self > Label.YES


_LABELS = {
    word: label
    for label, words in {
        Label.NO: "false no n nonmatch nomatch",
        Label.YES: "true yes y match",
        Label.NON_MATED: "nonmated nonmate impostor imposter imp nontarget nontgt different diff "
        "negative neg non zeroeffort",
        Label.MATED: "mated mate genuine gen target tar tgt same client positive pos",
        Label.BONA_FIDE: "bonafide live real human",
        Label.ATTACK: "attack spoof spoofed fake",
    }.items()
    for word in words.split()
}


@lru_cache(1024)
def normalised(name: str) -> str:
    """Returns a name without case, punctuation, or a unit in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", name[:_LONGEST_NAME].casefold())


def label_of(word: str) -> Label | None:
    if number := re.fullmatch(r"([-+]?[01])([.,]0*)?(e[-+]?0+)?", word):
        return Label.YES if int(number[1]) == 1 else Label.NO
    return None if re.search(r"\d", word) else _LABELS.get(normalised(word))


def names_a_class(word: str) -> bool:
    """Tells whether a cell is a word such as target or spoof, which no decision or id is."""
    label = label_of(word)
    return label is not None and label.is_class


def names_no_species(word: str) -> bool:
    """Tells whether a cell is what a column of species has for a bona fide row."""
    meant = label_of(word) if names_a_class(word) else None
    return meant not in (None, Label.ATTACK) or normalised(word) in ("", "none", "nan", "na")


def is_score(cell: str) -> bool:
    """Tells whether a cell is a number, or a word for a missing score."""
    return bool(NUMBER.fullmatch(cell) or re.fullmatch(NO_SCORE, cell))


def without_slips(name: str) -> str:
    """Returns an id without the case, zeros and marks that a hand or a spreadsheet may alter."""
    return _SLIPS.sub("", unicodedata.normalize("NFKC", name).casefold())


def as_text(cells: pl.Series) -> pl.Series:
    """Returns the cells as text, without the spaces and quotation marks around them."""
    text = cells.cast(pl.String).fill_null("")
    if cells.dtype.is_float():  # as pandas leaves whole numbers
        text = text.str.strip_suffix(".0").replace("NaN", "")
    return text.str.strip_chars().str.strip_chars('"')


def as_numbers(text: pl.Series) -> pl.Series:
    """Returns each cell's number, or null. A comma is taken as a decimal mark."""
    plain = text.str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"])
    return plain.cast(pl.Float64, strict=False)


def distinct(cells: pl.Series) -> tuple[list[str], Numbers]:
    """Returns a column's words, and each row's place among them. Two words may be alike."""
    text = as_text(cells) if cells.dtype.is_float() else cells.cast(pl.String).fill_null("")
    words = pl.Categories.random()  # of this column alone, so that they are numbered from 0
    coded = text.cast(pl.Categorical(words))
    return as_text(words.to_series()).str.normalize("NFC").to_list(), coded.to_physical().to_numpy()


def failed_rows(codes: pl.Series) -> Flags:
    """Returns the rows whose return code is not one of success."""
    words, places = distinct(codes)
    return np.array([not _SUCCESS.fullmatch(word) for word in words], bool)[places]


def marks_failures(codes: pl.Series, scores: Floats) -> bool:
    """Tells whether a column holds return codes: beside all but success stands a default score.

    A default is 0, or a whole number below 0 and below every real score. A word such as nomatch
    is no code, since some matchers give 0 for whatever they reject.
    """
    failed = failed_rows(codes)
    words = distinct(codes.filter(failed))[0]
    if failed.all() or not words or any(names_a_class(w) or _DECISION.search(w) for w in words):
        return False
    defaults = np.unique(scores[failed & np.isfinite(scores)])
    lowest = np.nanmin(scores[~failed], initial=0)
    return len(defaults) <= 2 and all(d in (-1, 0) or (d < lowest and d % 1 == 0) for d in defaults)


class Cells:
    """Reads a batch of rows column by column. A bad cell raises BadInput with its line."""

    def __init__(self, table: Table, frame: pl.DataFrame) -> None:
        self._table = table
        self._frame = frame

    def refuse(self, role: str, wrong: Flags | pl.Series, why: str) -> NoReturn:
        row = self._frame.filter(pl.Series(wrong)).row(0, named=True)
        cell = "" if row[role] is None else str(row[role])[:60]
        raise BadInput(f"{self._table.path}: {self._table.place} {row[LINE]}: {cell!r} {why}")

    def scores(self) -> Floats:
        """Returns the scores. Beside a code of failure stands only a default, which is none."""
        scores = self.numbers("score")
        if "return_code" not in self._frame:
            return scores
        return np.where(failed_rows(self._frame["return_code"]), np.nan, scores)

    def numbers(self, role: str) -> Floats:
        """Returns a column's numbers, with NaN where a cell is empty or says that it has none."""
        cells = self._frame[role]
        if not cells.dtype.is_numeric():
            plain = cells.cast(pl.String).cast(pl.Float64, strict=False)
            cells = self._parsed(role, as_text(cells)) if plain.has_nulls() else plain
        return cells.cast(pl.Float64).to_numpy()

    def _parsed(self, role: str, cells: pl.Series) -> pl.Series:
        numbers = as_numbers(cells)
        if (wrong := numbers.is_null() & ~cells.str.contains(NO_SCORE)).any():
            self.refuse(role, wrong, f"is not a {role}; write a plain number, or leave it empty")
        if (commas := cells.str.contains(",", literal=True)).any():
            grouped = cells.str.contains(r"^[-+\u2212]?[1-9]\d{0,2},\d{3}$")
            if cells.str.contains(".", literal=True).any() or not (commas & ~grouped).any():
                self.refuse(role, commas, "has a comma that may mark thousands; use decimal points")
        return numbers

    def labels(self, role: str) -> Numbers:
        """Returns each row's class, as a `Label`, from the column mated, bona_fide or attack."""
        words, codes = distinct(self._frame[role])
        meant = [label_of(word) for word in words]
        if None in meant:
            unknown = np.array([label is None for label in meant])[codes]
            self.refuse(role, unknown, f"does not say whether the row is {role}; write 1 or 0")
        if "0" in words and "-1" in words:
            negative = codes == words.index("-1")
            self.refuse(
                role, negative, "stands beside 0, and one of them may mean unknown; use one"
            )
        no, yes = {
            "mated": (Label.NON_MATED, Label.MATED),
            "bona_fide": (Label.ATTACK, Label.BONA_FIDE),
            "attack": (Label.BONA_FIDE, Label.ATTACK),
        }[role]
        answers: dict[Label | None, Label] = {Label.NO: no, Label.YES: yes}
        return np.array([answers.get(label, label) for label in meant], np.int8)[codes]

    def require_classes(self, role: str) -> None:
        """Refuses a bare 1 or 0, where it could go either way."""
        words, codes = distinct(self._frame[role])
        if any(bare := [not names_a_class(word) for word in words]):
            why = "could mean bona fide or attack; write the word, or name the column is_attack"
            self.refuse(role, np.array(bare)[codes], why)

    def names(self, role: str, known: dict[str, int], needed: bool) -> Numbers:
        """Returns each row's name as its number in `known`, to which it adds new names."""
        names, codes = distinct(self._frame[role])
        if needed and any(wrong := [not name or name.casefold() in _SUMMARIES for name in names]):
            why = f"is no {role} id; fill it in, or remove the row if it is not a comparison"
            self.refuse(role, np.array(wrong)[codes], why)
        return np.array([known.setdefault(name, len(known)) for name in names], np.int32).take(
            codes
        )
