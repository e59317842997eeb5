"""Reads OPERATORs' rulings, as a vendor's back office exports them."""

from dataclasses import dataclass
from pathlib import Path

from biorig.files.formats.records import read_name, read_records
from biorig.method.vocabulary import Ruling

_WORDS = {
    **dict.fromkeys(["accept", "accepted", "approved", "valid", "match"], Ruling.ACCEPT),
    **dict.fromkeys(["reject", "rejected", "declined", "invalid", "non_match"], Ruling.REJECT),
    **dict.fromkeys(["attack", "fraud", "spoof"], Ruling.ATTACK),
}


@dataclass(frozen=True)
class RulingRow:
    case: str  # a transaction's id, or a ticket
    ruling: Ruling
    operator: str | None = None
    place: str = ""  # where it was read, for messages


def ruling_of(word: str) -> Ruling:
    """Returns the ruling that a word such as "approved" means. Raises ValueError if none."""
    if ruling := _WORDS.get(word.strip().lower().replace("-", "_")):
        return ruling
    raise ValueError(f"the ruling is {word[:40]!r}; write accept, reject or attack")


def read_rulings(path: Path) -> list[RulingRow]:
    """Returns the rows that have a ruling."""

    def parse(line: int, cells: dict[str, str]) -> RulingRow | None:
        names = ("ticket", "transaction", "transaction id", "transaction_id")
        if not any(name in cells for name in names):
            raise ValueError("the table needs a column named transaction, or ticket")
        if not cells["ruling"]:
            return None
        case = read_name("transaction", next(filter(None, map(cells.get, names)), ""))
        operator = read_name("operator", cells["operator"]) if cells.get("operator") else None
        return RulingRow(case, ruling_of(cells["ruling"]), operator, f"{path}: line {line}: ")

    return [row for row in read_records(path, "ruling", ("operator",), parse) if row]
