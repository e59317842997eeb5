"""Reads the crew table, which has one row for each SUBJECT."""

import re
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from biorig.errors import BadInput
from biorig.files.formats import dates
from biorig.files.formats.records import read_name, read_records
from biorig.method.vocabulary import Consent

_YES = {"yes", "y", "true", "1", "x", "✓", "✔"}
_NO = {"no", "n", "false", "0"}
_FIRST_YEAR = 2000  # programs write an empty date as 1899-12-30, 1970-01-01 or the like
_OF_WITHDRAWAL = re.compile("withdr|revok|opt.?out")
_CONSENTS = {
    **dict.fromkeys(_YES | {"given", "signed"}, Consent.GIVEN),
    **dict.fromkeys(_NO | {"", "missing", "pending"}, Consent.MISSING),
    **dict.fromkeys({"withdrawn", "withdrew", "revoked"}, Consent.WITHDRAWN),
}


@dataclass(frozen=True)
class CrewRow:
    id: str
    person: str  # the id, unless several SUBJECTs are one person's
    evaluator: bool
    consent: Consent | None  # the person's; None where the table has no such column
    details: dict[str, str]  # the other columns, for the vault
    consent_from: date | None = None  # a day that is still to come


def read_crew(path: Path) -> list[CrewRow]:
    lines: dict[str, int] = {}
    spellings: dict[str, str] = {}
    stated: dict[str, set[Consent | date]] = {}  # by person: what their rows say

    def parse(line: int, cells: dict[str, str]) -> CrewRow:
        subject = read_name("id", cells.pop("id"))
        person = read_name("person", cells.pop("person", "") or subject)
        if (first := lines.setdefault(subject.casefold(), line)) != line:
            raise ValueError(f"the id {subject!r} is also on line {first}; give each its own")
        if (other := spellings.setdefault(person.casefold(), person)) != person:
            raise ValueError(f"is {person!r} the person {other!r}? Spell them alike or apart")
        evaluator = cells.pop("evaluator", "").lower()
        if evaluator and evaluator not in _YES | _NO:
            raise ValueError(f"evaluator is {evaluator!r}; write yes or no")
        if "consent" in cells:
            stated.setdefault(person, set()).add(_read_consent(cells.pop("consent")))
        for column, cell in cells.items():
            if _OF_WITHDRAWAL.search(column) and cell and cell.lower() not in _NO:
                raise ValueError(
                    f"has this person withdrawn? Write that under consent, and not {column!r}"
                )
        details = {column: cell for column, cell in cells.items() if cell}
        return CrewRow(subject, person, evaluator in _YES, None, details)

    if not (crew := read_records(path, "id", ("person", "evaluator", "consent"), parse)):
        raise BadInput(f"{path}: nobody is listed; add a row for each SUBJECT")
    if not stated:
        return crew
    consents = (_most_guarded(stated[row.person]) for row in crew)
    return [
        replace(row, consent=consent, consent_from=day)
        for row, (consent, day) in zip(crew, consents, strict=True)
    ]


def _read_consent(word: str) -> Consent | date:
    if consent := _CONSENTS.get(word.lower()):
        return consent
    if not (day := dates.latest_reading(word)):
        raise ValueError(f"consent is {word!r}; write yes or a date, no, or withdrawn")
    if day.year < _FIRST_YEAR:
        raise ValueError(f"consent is {word!r}, which is {day}; write the true day, or no")
    return Consent.GIVEN if day <= dates.today() else day


def _most_guarded(stated: set[Consent | date]) -> tuple[Consent, date | None]:
    """Returns a person's consent, and its day if only that is still to come."""
    for consent in (Consent.WITHDRAWN, Consent.MISSING):
        if consent in stated:
            return consent, None
    day = max((each for each in stated if isinstance(each, date)), default=None)
    return Consent.MISSING if day else Consent.GIVEN, day
