"""Reads score files as comparisons: who was compared with whom, and which rows are mated.

A file may be text, xlsx or Parquet. Its first bytes tell which, not its name.
"""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from biorig.errors import Argument, BadInput
from biorig.files.formats.text import HEADER_WITHIN, reading
from biorig.files.scores.columns import (
    LINE,
    ROLES,
    Cells,
    Table,
    columns_of,
    names_distances,
    roles_in,
    without_slips,
)
from biorig.files.scores.layouts import read_text_table
from biorig.stats.arrays import Flags
from biorig.stats.comparisons import Comparisons, Grouping, Labels

_SHARED_NAMES = [
    ("reference", "probe"),
    ("reference_person", "probe_person"),
    ("search",),
    ("species",),
    ("group",),
]
_NO_SPECIES = {"", "none", "nan", "n/a", "na", "-", "bonafide", "bona fide", "bona_fide"}

MAX_TEXT_BYTES = 1 << 30  # also of a workbook, once unpacked
MAX_PARQUET_ROWS = 500_000_000
BATCH = 1 << 22  # rows of Parquet at a time: their ids, as text, are the larger part

_PARQUET = b"PAR1"
_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # a zip file, or the container of xls
_DAMAGE = pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError


class ScoreFile(NamedTuple):
    comparisons: Comparisons
    notes: list[str]  # what the user should know of how it was read


def read_scores(
    path: Path, columns: Mapping[str, str] | None = None, true_pairs: Path | None = None
) -> ScoreFile:
    """Reads one score file.

    `columns` gives the file's own name for a role. `true_pairs` is pyeer's list of mates.
    """
    table = _open_table(path, columns or {})
    return _assembled([_with_true_pairs(table, true_pairs) if true_pairs else table])


def read_classes(
    mated: Path, non_mated: Path, columns: Mapping[str, str] | None = None
) -> ScoreFile:
    """Reads a file of mated scores and one of non-mated scores, as one system's."""

    def labelled(path: Path, is_mated: bool) -> Table:
        table = _open_table(path, columns or {}, one_class=True)
        return replace(table, frames=(f.with_columns(mated=is_mated) for f in table.frames))

    return _assembled([labelled(mated, True), labelled(non_mated, False)])


def _with_true_pairs(table: Table, path: Path) -> Table:
    """Turns samples' ids into people's. A query and its true templates are one person."""
    person: dict[str, str] = {}
    for number, line in enumerate(_decoded(path, _content(path)).splitlines(), 1):
        if len(pair := line.replace(",", " ").split()) not in (0, 2):
            raise BadInput(f"{path}: line {number}: give a query and its true template")
        if pair:
            query, template = f"q{pair[0]}", f"t{pair[1]}"
            person[query] = person[template] = person.get(query) or person.get(template, template)

    def of_people(frame: pl.DataFrame) -> pl.DataFrame:
        if not {"reference", "probe"} <= set(frame.columns):
            raise BadInput(f"{table.path}: true pairs need lines of query, template and score")
        return frame.with_columns(
            search="probe",
            probe=pl.format("q{}", "probe").replace(person),
            reference=pl.format("t{}", "reference").replace(person),
        )

    return replace(table, frames=map(of_people, table.frames))


def _columns(tables: Sequence[Table]) -> dict[str, Any]:
    """Returns an array, or Labels, for each role that all of the tables have."""
    parts: dict[str, list[Any]] = defaultdict(list)
    numbering: dict[tuple[str, ...], dict[str, int]] = {roles: {} for roles in _SHARED_NAMES}
    for table in tables:
        for frame in table.frames:
            cells, has = Cells(table, frame), set(frame.columns)
            for role in sorted(has & {"score", "quality"}, reverse=True):
                parts[role].append(cells.numbers(role))
            for role in has & {"mated", "bona_fide"}:
                parts[role].append(cells.flags(role))
            for roles, known in numbering.items():
                for role in filter(has.__contains__, roles):
                    parts[role].append(cells.names(role, known, needed=len(roles) == 2))
    frames = len(parts["score"])
    found: dict[str, Any] = {
        r: np.concatenate(parts.pop(r)) for r in list(parts) if len(parts[r]) == frames
    }
    for roles, known in numbering.items():
        names = [
            "" if roles == ("species",) and name.casefold() in _NO_SPECIES else name
            for name in known
        ]
        order = Labels.of(np.array(names, dtype=object))
        for role in found.keys() & roles:
            found[role] = Labels(order.codes[found[role]], order.names)
    return found


def _assembled(tables: Sequence[Table]) -> ScoreFile:
    path, notes = tables[0].path, [note for table in tables for note in table.notes]
    found = _columns(tables)
    if not len(found["score"]):
        raise BadInput(f"{path}: there is no row of scores; is it the right file?")
    pad = "bona_fide" in found
    mated = found.get("bona_fide", found.get("mated"))
    reference, probe = found.get("reference"), found.get("probe")
    if mated is None:
        mated = _mated_by_ids(path, reference, probe)
    if "reference_person" in found and "probe_person" in found:
        reference, probe = found["reference_person"], found["probe_person"]
    if pad or not (reference and probe):
        reference, probe = probe or reference, None
    species = _species(found.get("species"), mated, pad)
    rows = Comparisons(
        found["score"],
        mated,
        reference,
        probe,
        found.get("search"),
        species,
        {"group": Grouping(found["group"])} if "group" in found else {},
        found.get("quality"),
        distance=all(table.distance for table in tables) or None,
        pad=pad,
    )
    if reference and probe:
        same = reference.codes == probe.codes
        mated, non_mated = rows.classes()
        if (mated & ~same).any():
            notes.append(
                f"{path}: mated rows have two different ids, so ids are not taken as people"
            )
            rows = replace(rows, reference=None, probe=None)
        elif (own := non_mated & same).any():
            rows = replace(rows[~own], left_out=int(own.sum()))
    return ScoreFile(rows, notes)


def _mated_by_ids(path: Path, reference: Labels | None, probe: Labels | None) -> Flags:
    if reference is None or probe is None:
        raise BadInput(
            f"{path}: nothing tells mated rows from others; give a column mated, or the columns "
            "reference and probe, or name your own with ",
            Argument("columns"),
            " ROLE=NAME",
        )
    mated: Flags = reference.codes == probe.codes
    if not mated.any():
        raise BadInput(
            f"{path}: no row has the same id for reference and probe; use the people's ids, "
            "add a column mated, or give ",
            Argument("true_pairs"),
        )
    spelt: dict[str, str] = {}
    for name in probe.names:
        if (other := spelt.setdefault(without_slips(name), name)) != name:
            raise BadInput(
                f"{path}: the ids {other!r} and {name!r} may be one person; "
                "spell them alike, or add a column mated"
            )
    return mated


def _species(species: Labels | None, bona_fide: Flags, pad: bool) -> Labels | None:
    if species is None or not any(species.names):
        return None
    if not pad:
        return species
    names = ["", *(name or "unnamed" for name in species.names)]
    codes = np.where(bona_fide, 0, species.codes + 1)
    used, codes = np.unique(codes, return_inverse=True)
    return Labels(codes, [names[code] for code in used])


def _open_table(path: Path, chosen: Mapping[str, str], one_class: bool = False) -> Table:
    """Returns the file's rows. `one_class` is for a file of only mated or non-mated scores."""
    for role in chosen:
        if role not in ROLES:
            raise BadInput(f"a column cannot be the {role!r}; the roles are {', '.join(ROLES)}")
    data = _content(path)
    if data == _PARQUET:
        return _parquet(path, chosen)
    if data.startswith(_WORKBOOK):
        table = read_text_table(path, _workbook_as_text(path, data, chosen), chosen, one_class)
        return replace(table, place="row")
    text = _decoded(path, data)
    del data  # it may be a GiB
    return read_text_table(path, text, chosen, one_class)


def _content(path: Path) -> bytes:
    """Returns the file's bytes, or only the first mark of Parquet, which is read in batches."""
    with reading(path), path.open("rb") as file:
        if file.peek().startswith(_PARQUET):
            return _PARQUET
        _check_size(path, path.stat().st_size)
        data = file.read(MAX_TEXT_BYTES + 1)
    _check_size(path, len(data))  # a pipe has no size beforehand
    return data


def _decoded(path: Path, data: bytes) -> str:
    """Decodes UTF-8 only, since guessing the encoding would take longer than reading scores."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f'{path}: line {line}: not UTF-8; save it as "CSV UTF-8" or xlsx') from error


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise BadInput(f"{path}: over the limit of {MAX_TEXT_BYTES >> 20} MiB; save it as Parquet")


def _parquet(path: Path, chosen: Mapping[str, str]) -> Table:
    unreadable = f"{path}: damaged, or not a Parquet table of numbers and text; write it again"
    scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
    try:
        header, count = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    except _DAMAGE as error:
        raise BadInput(unreadable) from error
    if count > MAX_PARQUET_ROWS:
        raise BadInput(f"{path}: over the limit of {MAX_PARQUET_ROWS:,} rows; split it")
    columns = {role: header[place] for role, place in columns_of(path, header, chosen).items()}

    def frames() -> Iterator[pl.DataFrame]:
        for done in range(0, max(count, 1), BATCH):
            try:
                frame = scan.slice(done, BATCH).select(**columns).collect()
            except _DAMAGE as error:
                raise BadInput(unreadable) from error
            if any(k.is_nested() or k.is_temporal() or k == pl.Binary for k in frame.dtypes):
                raise BadInput(unreadable)
            yield frame.with_row_index(LINE, done + 1)

    return Table(path, frames(), names_distances(columns["score"]), place="row")


def _workbook_as_text(path: Path, data: bytes, chosen: Mapping[str, str]) -> str:
    """Returns the one sheet that has a score column, or else the one that is not empty."""
    from biorig.files.formats.xlsx import read_values

    sheets = read_values(path, data, MAX_TEXT_BYTES)
    filled = [name for name, rows in sheets.items() if rows]
    scored = [
        name
        for name in filled
        if any("score" in roles_in(row, chosen) for row in sheets[name][:HEADER_WITHIN])
    ]
    if len(names := scored or filled) > 1:
        raise BadInput(
            f"{path}: the sheets {', '.join(names)} could each hold the scores; keep one"
        )
    text = io.StringIO()
    rows = sheets[names[0]] if names else []
    on_one_line = ([" ".join(cell.split()) for cell in row] for row in rows)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(on_one_line)
    return text.getvalue()
