"""Reads a lab's tables: its crew, its register of ARTEFACTs, and its OPERATORs' rulings."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from unicodedata import category

from biorig.errors import BadInput
from biorig.files.formats import records
from biorig.files.formats.records import filled, latest_reading, read_date, read_name, read_records
from biorig.files.illustrations import PictureTable
from biorig.method.cost import Cost
from biorig.method.framing import parse_area
from biorig.method.profile.fields import suggestion
from biorig.method.vocabulary import Consent, Ruling

MAX_METHOD_LENGTH = 500

_YES = {"yes", "y", "true", "1", "x", "✓", "✔"}
_NO = {"no", "n", "false", "0"}
_FIRST_YEAR = 2000  # programs write an empty date as 1899-12-30, 1970-01-01 or the like
_OF_WITHDRAWAL = re.compile("withdr|revok|opt.?out")
_CONSENTS = {
    **dict.fromkeys(_YES | {"given", "signed"}, Consent.GIVEN),
    **dict.fromkeys(_NO | {"", "missing", "pending"}, Consent.MISSING),
    **dict.fromkeys({"withdrawn", "withdrew", "revoked"}, Consent.WITHDRAWN),
}

_RULINGS = {
    **dict.fromkeys(["accept", "accepted", "approved", "valid", "match"], Ruling.ACCEPT),
    **dict.fromkeys(["reject", "rejected", "declined", "invalid", "non_match"], Ruling.REJECT),
    **dict.fromkeys(["attack", "fraud", "spoof"], Ruling.ATTACK),
}


@dataclass(frozen=True)
class CrewRow:
    id: str
    person: str  # the id, unless several SUBJECTs are one person's
    evaluator: bool
    consent: Consent | None  # the person's; None where the table has no such column
    details: dict[str, str]  # the other columns, for the vault
    consent_from: date | None = None  # a day that is still to come


def read_crew(path: Path, most: int = records.MAX_RECORDS) -> list[CrewRow]:
    """Reads the crew table, which has one row for each SUBJECT."""
    lines: dict[str, int] = {}
    spellings: dict[str, str] = {}
    stated: dict[str, set[Consent | date]] = {}  # by person: what their rows say

    def parse(line: int, cells: dict[str, str]) -> CrewRow:
        subject = _new_id(cells.pop("id"), line, lines)
        person = read_name("person", cells.pop("person", "") or subject)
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
        return CrewRow(subject, person, evaluator in _YES, None, filled(cells))

    if not (crew := read_records(path, "id", ("person", "evaluator", "consent"), parse, most)):
        raise BadInput(f"{path}: nobody is listed; add a row for each SUBJECT")
    if not stated:
        return crew
    consents = (_most_guarded(stated[row.person]) for row in crew)
    return [
        replace(row, consent=consent, consent_from=day)
        for row, (consent, day) in zip(crew, consents, strict=True)
    ]


def _new_id(cell: str, line: int, lines: dict[str, int]) -> str:
    id_ = read_name("id", cell)
    if (first := lines.setdefault(id_.casefold(), line)) != line:
        raise ValueError(f"the id {id_!r} is also on line {first}; give each its own")
    return id_


def _read_consent(word: str) -> Consent | date:
    if consent := _CONSENTS.get(word.lower()):
        return consent
    if not (day := latest_reading(word)):
        raise ValueError(f"consent is {word!r}; write yes or a date, no, or withdrawn")
    if day.year < _FIRST_YEAR:
        raise ValueError(f"consent is {word!r}, which is {day}; write the true day, or no")
    return Consent.GIVEN if day <= records.today() else day


def _most_guarded(stated: set[Consent | date]) -> tuple[Consent, date | None]:
    """Returns a person's consent, and its day if only that is still to come."""
    for consent in (Consent.WITHDRAWN, Consent.MISSING):
        if consent in stated:
            return consent, None
    day = max((each for each in stated if isinstance(each, date)), default=None)
    return Consent.MISSING if day else Consent.GIVEN, day


@dataclass(frozen=True)
class ArtefactRow:
    id: str
    species: str
    source: str | None  # a crew id; None for one that serves with any SUBJECT
    made: date | None
    details: dict[str, str]
    cost: Cost | None = None
    method: str = ""  # how it was made
    picture: PictureTable | None = None  # its file is relative to the table


def read_artefacts(
    path: Path, species: Collection[str], crew: Collection[str]
) -> list[ArtefactRow]:
    lines: dict[str, int] = {}
    known_species = {name.casefold(): name for name in species}
    known_ids = {id_.casefold(): id_ for id_ in crew}

    def parse(line: int, cells: dict[str, str]) -> ArtefactRow:
        if lacking := [column for column in ("species", "source") if column not in cells]:
            raise ValueError(f"the table needs a column named {lacking[0]}")
        id_ = _new_id(cells.pop("id"), line, lines)
        kind = read_name("species", cells.pop("species"))
        if kind.casefold() not in known_species:
            raise ValueError(f"no attack has the species {kind!r}; {suggestion(kind, species)}")
        source = (cell := cells.pop("source")) and read_name("source", cell)
        if source and source.casefold() not in known_ids:
            raise ValueError(f"the source {source!r} is no id of the crew table; correct it")
        made = read_date("made", day) if (day := cells.pop("made", "")) else None
        amount, currency = cells.pop("cost", ""), cells.pop("currency", "")
        cost = Cost.read(amount, currency) if amount else None
        method, picture = read_method(cells.pop("method", "")), _picture(cells)
        about = known_species[kind.casefold()], known_ids.get(source.casefold()), made
        return ArtefactRow(id_, *about, filled(cells), cost, method, picture)

    meant = "species", "source", "made", "cost", "currency", "picture", "shows", "crop", "masks"
    return read_records(path, "id", meant, parse)


def read_method(text: str) -> str:
    """Returns how an ARTEFACT was made, as one line, or raises ValueError."""
    method = " ".join(text.split())
    if len(method) > MAX_METHOD_LENGTH or any(category(each) in ("Cc", "Cs") for each in method):
        raise ValueError(f"the method must be text of {MAX_METHOD_LENGTH} characters at most")
    return method


def _picture(cells: dict[str, str]) -> PictureTable | None:
    """Takes the cells of a picture out of a row."""
    file, shows, crop, masks = (cells.pop(key, "") for key in ("picture", "shows", "crop", "masks"))
    if not file:
        return None
    try:
        kept = parse_area(crop, "crop") if crop else None
        hidden = [parse_area(mask, "masks") for mask in masks.split(";") if mask.strip()]
    except BadInput as error:
        raise ValueError(str(error)) from None
    whom = read_name("person whom it shows", shows) if shows else None
    file = file.replace("\\", "/")  # as Windows writes a path
    return PictureTable(file=file, shows=whom, crop=kept, masks=tuple(hidden))


@dataclass(frozen=True)
class RulingRow:
    case: str  # a transaction's id, or a ticket
    ruling: Ruling
    operator: str | None = None
    place: str = ""  # where it was read, for messages


def ruling_of(word: str) -> Ruling:
    """Returns the ruling that a word such as "approved" means. Raises ValueError if none."""
    if ruling := _RULINGS.get(word.strip().lower().replace("-", "_")):
        return ruling
    raise ValueError(f"the ruling is {word[:40]!r}; write accept, reject or attack")


def read_rulings(path: Path) -> list[RulingRow]:
    """Returns the rows that have a ruling, as a vendor's back office exports them."""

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
