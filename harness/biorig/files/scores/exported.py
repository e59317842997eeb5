"""What marks a file as the export of a technology TEST's scores, and what it then carries."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
import numpy as np
import polars as pl

from biorig.errors import BadInput
from biorig.files.formats.text import FORMULA_STARTS
from biorig.files.scores.table import Table
from biorig.stats.arrays import Numbers
from biorig.stats.comparisons import Comparisons, GroupCounts, Grouping, Labels, Origin
from biorig.stats.rest import Rest

MARK = "biorig_test"  # the column whose first cell has it
THINNED = "thinned_"  # before the score column's name, so that no tool takes it for all the scores

Groups = Mapping[str, Sequence[str]]  # by column, a name for each person's number

_REST, _GROUPS = "biorig.rest", "biorig.groups"
_MARK = re.compile(r"(SIMULATED )?(\d{1,12}) (thinned )?rows(?: of corpus ([0-9a-f]+))?(?:; (.*))?")
_NUMBER = re.compile(r"0|[1-9][0-9]{0,6}")


class Mark(NamedTuple):
    origin: Origin
    rows: int
    is_thinned: bool

    def __str__(self) -> str:
        corpus = f" of corpus {self.origin.corpus}" if self.origin.corpus else ""
        rows = f"{self.rows} {'thinned ' * self.is_thinned}rows"
        failures = self.origin.failures
        counts = f"; {msgspec.json.encode(failures).decode()}" if failures else ""
        return f"{'SIMULATED ' * self.origin.simulated}{rows}{corpus}{counts}"

    @classmethod
    def of(cls, cell: str) -> Self | None:
        if not (found := _MARK.fullmatch(cell)):
            return None
        origin = Origin(found[4] or "", bool(found[1]))
        with suppress(msgspec.DecodeError):  # a spreadsheet cuts a long cell short
            origin = replace(origin, failures=msgspec.json.decode(found[5] or "", type=GroupCounts))
        return cls(origin, int(found[2]), bool(found[3]))


def metadata(rest: Rest, groups: Groups) -> dict[str, str]:
    """Returns what a thinned table needs beside its rows. Some people may be in none of them."""
    return {_REST: rest.packed(), _GROUPS: msgspec.json.encode(groups).decode()}


def as_exported(
    rows: Comparisons, cells: Labels | None, sources: Sequence[Table]
) -> tuple[Comparisons, list[str]]:
    """Returns an export's rows as its TEST had them, and notes. Others are left as they are.

    `cells` are those of the mark's column. Raises BadInput for thinned rows without their counts.
    """
    path, marks = sources[0].path, [*filter(None, map(Mark.of, cells.names if cells else ()))]
    is_thinned = any(mark.is_thinned for mark in marks) or any(
        table.names[table.places["score"]].startswith(THINNED)
        for table in sources
        if "score" in table.places
    )
    is_simulated = any(mark.origin.simulated for mark in marks)
    notes = [f"{path}: these scores are SIMULATED"] * is_simulated
    is_whole = len(sources) == 1 and [mark.rows for mark in marks] == [len(rows.score)]
    if is_whole and rows.pad:
        return replace(rows, origin=marks[0].origin, distance=bool(rows.distance)), notes
    if is_whole and (numbers := _numbers(rows)) is not None:
        rest, groups = _beside(path) if is_thinned else (None, {})
        return _renumbered(
            path, replace(rows, origin=marks[0].origin), numbers, rest, groups
        ), notes
    if is_thinned:
        raise _changed(path)
    if marks:
        notes.append(f"{path}: its rows are not all those that were exported from the TEST")
    return replace(rows, origin=Origin(simulated=True)) if is_simulated else rows, notes


def _numbers(rows: Comparisons) -> Numbers | None:
    """Returns the number of each person's code, if that is what the ids still are."""
    names = rows.probe.names if rows.probe and not rows.reference_id else [""]
    return np.array([*map(int, names)]) if all(map(_NUMBER.fullmatch, names)) else None


def _beside(path: Path) -> tuple[Rest, Groups]:
    try:
        found = pl.read_parquet_metadata(path.absolute())
        return Rest.unpacked(found[_REST]), msgspec.json.decode(found[_GROUPS], type=Groups)
    except (pl.exceptions.PolarsError, KeyError, msgspec.DecodeError, BadInput) as error:
        raise _changed(path) from error


def _renumbered(
    path: Path, rows: Comparisons, numbers: Numbers, rest: Rest | None, listed: Groups
) -> Comparisons:
    """Gives people the codes and names that they had in the TEST, so that all draws are alike."""
    assert rows.reference
    assert rows.probe
    people = np.union1d(numbers, np.flatnonzero(rest.crossing.of_people()) if rest else numbers)
    sizes = [*map(len, listed.values()), *([len(rest.crossing.probes)] if rest else [])]
    if any(size <= people[-1] for size in sizes):
        raise _changed(path)
    code, names = people.searchsorted(numbers).astype(np.int32), [f"{n:07}" for n in people]

    def grouping(column: str, read: Grouping) -> Grouping:
        if read.of_people is None:
            return read
        if not rest:
            own = read.of_people[np.argsort(numbers)]
            return Grouping(of_people=replace(own, names=[*map(_unquoted, own.names)]))
        if column not in listed:
            raise _changed(path)
        return Grouping(of_people=Labels.of(np.array(listed[column], dtype=object)[people]))

    return replace(
        rows,
        reference=Labels(code[rows.reference.codes], names),
        probe=Labels(code[rows.probe.codes], names),
        groups={column: grouping(column, read) for column, read in rows.groups.items()},
        distance=bool(rows.distance),
        rest=rest and replace(rest, crossing=rest.crossing.at(people)),
    )


def _unquoted(name: str) -> str:
    """Returns a name without the mark that keeps a spreadsheet from taking it for a formula."""
    return name[1:] if name.startswith("'") and name[1:].startswith(FORMULA_STARTS) else name


def _changed(path: Path) -> BadInput:
    return BadInput(
        f"{path}: these are thinned scores, which lack most non-mated rows, and have been changed "
        "or parted from the counts of those; use the Parquet file alone, as it was exported"
    )
