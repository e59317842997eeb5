"""The crew table: one row for each SUBJECT."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from harness.errors import BadInput
from harness.files.table import read_table
from harness.files.text import MIB, read_text
from harness.method.schema import clean_name, repeated

MAX_CREW_BYTES = 32 * MIB
MAX_SUBJECTS = 100_000

_YES = {"yes", "y", "true", "1", "x"}
_NO = {"no", "n", "false", "0", ""}


@dataclass(frozen=True)
class CrewRow:
    id: str
    person: str  # the id, unless several SUBJECTs are one person's
    evaluator: bool
    details: dict[str, str]  # the other columns, for the vault


def read_crew(path: Path) -> list[CrewRow]:
    rows = read_table(
        path,
        read_text(path, MAX_CREW_BYTES),
        lambda cells: "id" in map(str.lower, cells),
        "a column named id",
    )
    line, header = next(rows)
    columns = [name.lower() for name in header]
    crew: list[CrewRow] = []
    lines: dict[str, int] = {}
    spellings: dict[str, str] = {}
    try:
        _check_header(columns)
        for line, cells in rows:
            if [cell.lower() for cell in cells] == columns or cells[0].startswith("# "):
                continue  # the header again, where two lists were joined; or a remark
            row = _row(columns, cells)
            if (first := lines.setdefault(row.id.casefold(), line)) != line:
                raise ValueError(f"the id {row.id!r} is also on line {first}; give each its own")
            if (other := spellings.setdefault(row.person.casefold(), row.person)) != row.person:
                raise ValueError(
                    f"is {row.person!r} the person {other!r}? Spell them alike or apart"
                )
            crew.append(row)
            if len(crew) > MAX_SUBJECTS:
                raise ValueError(f"more than the limit of {MAX_SUBJECTS:,} SUBJECTs; split it")
    except ValueError as error:
        raise BadInput(f"{path}: line {line}: {error}") from error
    if not crew:
        raise BadInput(f"{path}: nobody is listed; add a row for each SUBJECT")
    return crew


def _check_header(columns: list[str]) -> None:
    if twice := repeated(filter(None, columns)):
        raise ValueError(f"two columns are named {twice!r}; rename one")
    # These decide who may serve, so one that is nearly right must not pass for a mere detail.
    for meant in {"person", "evaluator"} - set(columns):
        for name in columns:
            if get_close_matches(meant, re.findall("[a-z]+", name), cutoff=0.8):
                raise ValueError(
                    f"is the column {name!r} meant to be {meant}? Name it so, or quite otherwise"
                )


def _row(columns: list[str], cells: list[str]) -> CrewRow:
    # A comma may be part of a name, unless it stands where further cells should.
    if len(cells) == 1 and set(cells[0]) & set(";|," if len(columns) > 1 else ";|"):
        raise ValueError("this row has another separator than the header; use one throughout")
    if any(cells[len(columns) :]):
        raise ValueError(
            "more cells than the header has; put quotes around a cell with a separator"
        )
    values = {name: cell for name, cell in zip(columns, cells, strict=False) if name and cell}
    evaluator = values.pop("evaluator", "").lower()
    if evaluator not in _YES | _NO:
        raise ValueError(f"evaluator is {evaluator!r}; write yes or no")
    subject = _name("id", values.pop("id", ""))
    if subject.lower() == "id":
        raise ValueError("this looks like a second header; remove the title above it")
    person = _name("person", values.pop("person", subject))
    return CrewRow(subject, person, evaluator in _YES, values)


def _name(column: str, cell: str) -> str:
    try:
        return clean_name(cell)
    except ValueError as error:
        raise ValueError(f"the {column} {error}") from None
