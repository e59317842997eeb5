"""A score file's rows on their way to being comparisons, and the account of how they were read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

LINE = "line"


class Content(Enum):
    """What a file is given as."""

    LABELLED = auto()  # scores, with ids or labels that tell the mated ones
    ONE_CLASS = auto()  # only mated scores, or only non-mated ones
    UNLABELLED = auto()  # scores with ids, whose labels are in a key
    KEY = auto()  # ids and labels


class Asked(NamedTuple):
    """What the user has said of a file."""

    content: Content
    chosen: Sequence[tuple[str, str]] = ()  # a role, and its column's name or number


@dataclass(frozen=True)
class Column:
    name: str  # without a header, its number from 1
    role: str | None  # None if it is not used

    @property
    def in_words(self) -> tuple[str, str]:
        name = f"column {self.name}" if self.name.isdecimal() else self.name
        return name, self.role or "not used"


@dataclass(frozen=True)
class Reading:
    """How one file was read."""

    file: str
    layout: str
    rows: int
    columns: list[Column]
    passed_over: int  # lines that are no rows: titles, comments and repeated headers
    notes: list[str]  # what the user should know beyond that

    @property
    def heading(self) -> str:
        others = f"; other lines passed over: {self.passed_over:,}" if self.passed_over else ""
        return f"as {self.layout}; rows: {self.rows:,}{others}"

    @property
    def in_words(self) -> str:
        columns = ", ".join(": ".join(column.in_words) for column in self.columns)
        return f"{Path(self.file).name} {self.heading} ({columns})"


@dataclass(frozen=True)
class Table:
    """A file's rows, in frames with a column for each role that it has and one for the line.

    A role that several columns may have is followed by a name, as in `group:sex`.
    """

    path: Path
    layout: str
    names: Sequence[str]  # of all the file's columns
    places: Mapping[str, int]  # of each role among them
    frames: Iterable[pl.DataFrame]
    rows: int
    passed_over: int = 0
    distance: bool = False  # by the columns' names
    pad: bool = False  # likewise
    place: str = LINE
    notes: Sequence[str] = ()

    def without(self, roles: Iterable[str]) -> Self:
        """Returns the table with the columns of these roles not used."""
        gone = set(roles)
        places = {role: place for role, place in self.places.items() if role not in gone}
        frames = (frame.drop(gone, strict=False) for frame in self.frames)
        return replace(self, places=places, frames=frames)

    def reading(self, pad: bool, notes: Iterable[str]) -> Reading:
        """Returns the account. Among PAD scores, a plain label tells what is bona fide."""
        roles = {place: role.partition(":")[0] for role, place in self.places.items()}
        if pad and "mated" in self.places:
            is_idle = bool(self.places.keys() & {"bona_fide", "attack"})
            roles[self.places["mated"]] = "" if is_idle else "bona_fide"
        columns = [
            Column(name or str(place + 1), roles.get(place) or None)
            for place, name in enumerate(self.names)
        ]
        own = [note for note in notes if note.startswith(f"{self.path}: ")]
        return Reading(str(self.path), self.layout, self.rows, columns, self.passed_over, own)
