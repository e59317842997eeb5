"""Reads the register of ARTEFACTs, which has one row for each."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from biorig.files.formats.dates import read_date
from biorig.files.formats.records import read_name, read_records
from biorig.method.profile.fields import suggestion


@dataclass(frozen=True)
class ArtefactRow:
    id: str
    species: str
    source: str | None  # a crew id; None for one that serves with any SUBJECT
    made: date | None
    details: dict[str, str]


def read_artefacts(
    path: Path, species: Collection[str], crew: Collection[str]
) -> list[ArtefactRow]:
    lines: dict[str, int] = {}
    known_species = {name.casefold(): name for name in species}
    known_ids = {id_.casefold(): id_ for id_ in crew}

    def parse(line: int, cells: dict[str, str]) -> ArtefactRow:
        if lacking := [column for column in ("species", "source") if column not in cells]:
            raise ValueError(f"the table needs a column named {lacking[0]}")
        id_ = read_name("id", cells.pop("id"))
        if (first := lines.setdefault(id_.casefold(), line)) != line:
            raise ValueError(f"the id {id_!r} is also on line {first}; give each its own")
        kind = read_name("species", cells.pop("species"))
        if kind.casefold() not in known_species:
            raise ValueError(f"no attack has the species {kind!r}; {suggestion(kind, species)}")
        source = (cell := cells.pop("source")) and read_name("source", cell)
        if source and source.casefold() not in known_ids:
            raise ValueError(f"the source {source!r} is no id of the crew table; correct it")
        made = read_date("made", day) if (day := cells.pop("made", "")) else None
        details = {column: cell for column, cell in cells.items() if cell}
        return ArtefactRow(
            id_, known_species[kind.casefold()], known_ids.get(source.casefold()), made, details
        )

    return read_records(path, "id", ("species", "source", "made"), parse)
