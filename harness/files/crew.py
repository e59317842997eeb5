"""The crew table: one row for each SUBJECT."""

from dataclasses import dataclass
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
    if twice := repeated(filter(None, columns)):
        raise BadInput(f"{path}: line {line}: two columns are named {twice!r}; rename one")

    crew: list[CrewRow] = []
    lines: dict[str, int] = {}
    for line, cells in rows:
        if [cell.lower() for cell in cells] == columns:
            continue  # the header again, where two lists were joined
        try:
            row = _row(columns, cells)
        except ValueError as error:
            raise BadInput(f"{path}: line {line}: {error}") from error
        if lines.setdefault(row.id, line) != line:
            raise BadInput(
                f"{path}: line {line}: the id {row.id!r} is also on line {lines[row.id]}; "
                "give each SUBJECT its own"
            )
        crew.append(row)
        if len(crew) > MAX_SUBJECTS:
            raise BadInput(f"{path}: more than the limit of {MAX_SUBJECTS:,} SUBJECTs; split it")
    if not crew:
        raise BadInput(f"{path}: nobody is listed; add a row for each SUBJECT")
    return crew


def _row(columns: list[str], cells: list[str]) -> CrewRow:
    if any(cells[len(columns) :]):
        raise ValueError(
            "more cells than the header has; put quotes around a cell with a separator"
        )
    values = {name: cell for name, cell in zip(columns, cells, strict=False) if name and cell}
    evaluator = values.pop("evaluator", "").lower()
    if evaluator not in _YES | _NO:
        raise ValueError(f"evaluator is {evaluator!r}; write yes or no")
    subject = _name("id", values.pop("id", ""))
    person = _name("person", values.pop("person", subject))
    return CrewRow(subject, person, evaluator in _YES, values)


def _name(column: str, cell: str) -> str:
    try:
        return clean_name(cell)
    except ValueError as error:
        raise ValueError(f"the {column} {error}") from None
