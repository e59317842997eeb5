"""Tells what a column without a name holds: scores, flags, classes or other text."""

from enum import Enum, auto
from functools import cached_property

import numpy as np
import polars as pl

from biorig.files.scores.cells import (
    NO_SCORE,
    Label,
    as_numbers,
    as_text,
    distinct,
    label_of,
    names_a_class,
    normalised,
)
from biorig.stats.arrays import Flags, Floats, Numbers

FEW = 200  # words in a column of labels or species

_SAMPLE = 1000  # rows, evenly spread, that tell numbers from text
_DRESSED = r"^(\w*\(|\W)*\d+\.\d+\W*$"  # a fraction, even as (0.5), 0.5- or tensor(0.5)
_DECISIONS = {"accept", "accepted", "reject", "rejected", "pass", "fail"}


class Kind(Enum):
    FRACTIONS = auto()
    WHOLE = auto()
    FLAGS = auto()  # yes or no, in numbers or in words
    CLASSES = auto()  # such as target or spoof
    IDLE = auto()  # nothing, or decisions
    TEXT = auto()


class UnnamedColumn:
    """Looks at no more of its cells than it is asked to."""

    def __init__(self, place: int, cells: pl.Series) -> None:
        self.place, self.cells = place, cells
        self._sample = as_text(cells.gather_every(len(cells) // _SAMPLE + 1))

    @cached_property
    def numbers(self) -> Floats:
        plain = self.cells.cast(pl.Float64, strict=False)
        return (as_numbers(as_text(self.cells)) if plain.has_nulls() else plain).to_numpy()

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most cells are numbers. The others are refused later, each with its line."""
        filled = self._sample.filter(~self._sample.str.contains(NO_SCORE))
        if not len(filled):
            return bool(np.isfinite(self.numbers).any())
        is_number = as_numbers(filled).is_not_null() | filled.str.contains(_DRESSED)
        return 2 * is_number.sum() >= len(filled)

    @cached_property
    def _distinct(self) -> tuple[list[str], Numbers]:
        return distinct(self.cells)

    @cached_property
    def words(self) -> set[str]:
        """Its words, if they are few."""
        return set() if self._sample.n_unique() > FEW else set(self._distinct[0])

    @property
    def repeats(self) -> bool:
        return 0 < 2 * len(self.words) <= len(self.cells)

    def rows_of(self, *labels: Label) -> Flags:
        words, codes = self._distinct
        return np.array([label_of(word) in labels for word in words])[codes]

    def words_in(self, rows: Flags) -> set[str]:
        words, codes = self._distinct
        return {words[code] for code in np.unique(codes[rows])}

    def separation(self, rows: Flags) -> float:
        """Returns how far these rows' numbers are from the others', in standard deviations."""
        usable = np.isfinite(self.numbers)
        ours, others = self.numbers[usable & rows], self.numbers[usable & ~rows]
        if not (len(ours) and len(others) and (spread := np.hypot(ours.std(), others.std()))):
            return np.nan
        return float(abs(ours.mean() - others.mean()) / spread * 2**0.5)

    @cached_property
    def counts_rows(self) -> bool:
        """Whether it is a first column that numbers the rows."""
        is_long = self.place == 0 and self.is_numeric and len(self.numbers) > 2
        return is_long and bool(
            (self.numbers[1:] == self.numbers[:-1] + 1).all() and np.isfinite(self.numbers[0])
        )

    @cached_property
    def kind(self) -> Kind:
        if self.is_numeric:
            values = self.numbers[np.isfinite(self.numbers)]
            if (values % 1).any() or not len(values):
                return Kind.FRACTIONS
            return Kind.FLAGS if (abs(values) <= 1).all() else Kind.WHOLE
        if not self.words:
            return Kind.TEXT
        classes = {label_of(word) for word in self.words if names_a_class(word)}
        # With one other word, it is a column of classes that has a slip in it.
        if sum(not names_a_class(word) for word in self.words) < min(len(classes), 2):
            return Kind.CLASSES
        if None not in map(label_of, self.words):
            return Kind.FLAGS
        is_idle = {*map(normalised, self.words)} <= {"", "nan", "na", *_DECISIONS}
        return Kind.IDLE if is_idle else Kind.TEXT
