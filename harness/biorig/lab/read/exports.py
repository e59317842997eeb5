"""Exporting ATTEMPTs, and recording each export for an erasure to name.

A spreadsheet must never take a user's text for a formula.
"""

import codecs
import csv
import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import Struct, json, structs

from biorig.errors import BadInput, CannotWork
from biorig.files.formats.text import FORMULA_STARTS
from biorig.lab.core.attempt_record import AttemptRecord
from biorig.lab.core.counted_attempt import CountedAttempt
from biorig.lab.core.output import new_file, plain
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.attempts import attempts
from biorig.method.verdict.trial_results import Standing
from biorig.method.vocabulary import Outcome
from biorig.store import vault
from biorig.store.journal.journal import Journal
from biorig.store.vault import Sealed, people_of_entries, read_keys, unseal

COLUMNS = CountedAttempt.__struct_fields__
MAX_SHEET_ROWS = 1_048_575  # below the header; the rest go on further sheets

EXPORT = "export"  # its kind among the samples

_AT_ONCE = 5_000  # ATTEMPTs


class Export(Struct, frozen=True):
    """A list of ATTEMPTs that left the store: a file, or what one person took in one day."""

    at: datetime
    by: str
    form: str
    path: str | None = None  # None where it was printed or sent

    @classmethod
    def now(cls, by: str, form: str, file: Path | None = None) -> "Export":
        return cls(datetime.now(UTC), by, form, str(file.absolute()) if file else None)

    @property
    def identity(self) -> str:
        return self.path or f"{self.at.date()} {self.form} {self.by}"

    @property
    def in_words(self) -> str:
        made = f"{self.by} took as {self.form} at {self.at:%Y-%m-%d %H:%M} UTC"
        if not self.path:
            return f"their id in the ATTEMPTs that {made}, wherever those were saved"
        moved = "" if Path(self.path).exists() else ", if it was moved and not deleted"
        return f"their id in {self.path}, which {made}{moved}"


def write_csv(records: Iterator[CountedAttempt], out: BinaryIO) -> None:
    rows = _rows(records)
    writer = csv.writer(codecs.getwriter("utf-8")(out))
    writer.writerow(COLUMNS)
    writer.writerows(map(csv_cells, rows))


def write_xlsx(records: Iterator[CountedAttempt], out: BinaryIO) -> None:
    from xlsxwriter import Workbook

    rows = _rows(records)
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    with Workbook(out, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss.000"}) as book:
        sheet = _sheet(book)
        for number, row in enumerate(rows):
            if number and not number % MAX_SHEET_ROWS:
                sheet = _sheet(book)
            for column, value in enumerate(row):
                if (cell := _as_json(value) if type(value) is tuple else value) is not None:
                    write_cell(sheet, number % MAX_SHEET_ROWS + 1, column, cell)


def _rows(records: Iterator[CountedAttempt]) -> Iterator[tuple[Any, ...]]:
    first = list(islice(records, 1))  # so that a refusal comes before anything is written
    return map(structs.astuple, chain(first, records))


@lru_cache(1024)
def _as_json(value: bool | tuple[object, ...]) -> str | None:
    """Returns a list as one cell, and a truth value in JSON's words."""
    return None if value == () else json.encode(value).decode()


def csv_cells(row: tuple[Any, ...]) -> list[Any]:
    return [convert(value) if (convert := _FOR_CSV.get(type(value))) else value for value in row]


_FOR_CSV: dict[type, Callable[[Any], str | None]] = {
    str: lambda text: f"'{text}" if text.startswith(FORMULA_STARTS) else text,
    datetime: lambda time: time.isoformat().replace("+00:00", "Z"),
    bool: _as_json,
    tuple: _as_json,
}


def _sheet(book: Any) -> Any:
    earlier = len(book.worksheets())
    sheet = book.add_worksheet(f"ATTEMPTs {earlier + 1}" if earlier else "ATTEMPTs")
    sheet.set_column(0, len(COLUMNS) - 1, 15)
    sheet.set_column(*[COLUMNS.index("started_at")] * 2, 24)
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, COLUMNS, book.add_format({"bold": True}))
    return sheet


def write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    if type(value) is date:  # the workbook's format would give it a time
        sheet.write_string(row, column, value.isoformat())
    elif not isinstance(value, str):
        sheet.write(row, column, value)
    elif value.startswith("<r>"):  # XlsxWriter would put this into the file as XML
        sheet.write_rich_string(row, column, "<", "r", value[2:])
    else:
        sheet.write_string(row, column, str(value))


def write_json_lines(records: Iterator[CountedAttempt], out: BinaryIO) -> None:
    out.writelines(json.encode(record) + b"\n" for record in records)


def write_text(records: Iterator[CountedAttempt], out: BinaryIO) -> None:
    for each in records:
        began = f"{each.started_at:%Y-%m-%d %H:%M:%S}" if each.started_at else each.day or "no date"
        line = f"{each.seq:>6}  {began!s:19}  {_in_words(each)}"
        out.write(f"{plain(line)}\n".encode())


def _in_words(each: CountedAttempt) -> str:
    claim = f" as {each.claim}" if each.claim else ""
    parts = (
        f"{part.modality} {part.outcome}" + ("" if part.score is None else f" {part.score:g}")
        for part in each.parts
    )
    notes = (
        each.withdrawn and f"was {each.withdrawn}",
        each.meaning or (each.attack_detected and "attack detected"),
        each.among and f"among the attacks of {each.among}",
        each.false_match and "accepted as somebody else",
        each.score is not None and f"score {each.score:g}",
        *parts,
        each.ticket and f"ticket {each.ticket}",
        each.reason,
        each.accepted_unasked and "an accept that nobody asked for",
        each.ruling and f"ruled {each.ruling} by {each.ruled_by or 'an OPERATOR'}",
        each.upheld and f"{each.upheld} upheld by {each.upheld_by}",
        each.standing and _trial_in_words(each.trial_result, each.standing),
        each.keyed_by and f"keyed by {each.keyed_by}",
        each.simulated and "SIMULATED",
        each.imported and f"IMPORTED from row {each.row}",
    )
    return "; ".join(
        [
            f"{each.subject}{claim}  {each.test} > {each.setting}  "
            f"{each.role} {each.trial}.{each.attempt}  {each.outcome}",
            *(note for note in notes if isinstance(note, str)),
        ]
    )


def _trial_in_words(result: Outcome | None, standing: Standing) -> str:
    return f"TRIAL {result}, {standing.in_words}" if result else f"TRIAL {standing.in_words}"


WRITERS = {"csv": write_csv, "xlsx": write_xlsx, "jsonl": write_json_lines, "text": write_text}


def export(stored: StoredEvaluation, out: str | Path | BinaryIO, form: str, by: str) -> None:
    """Writes every ATTEMPT to a new file or a stream, and records who took the list."""
    if form not in WRITERS:
        raise BadInput(f"give one of {', '.join(WRITERS)}", field="form")
    if not isinstance(out, str | Path):
        return WRITERS[form](_remembered(stored, Export.now(by, form, _file_behind(out))), out)
    with new_file(Path(out)) as file:
        return WRITERS[form](_remembered(stored, Export.now(by, form, Path(out))), file)


def _file_behind(stream: BinaryIO) -> Path | None:
    """Returns the file that a stream goes to, where the system tells."""
    with suppress(OSError):
        if (file := Path(f"/proc/self/fd/{stream.fileno()}").resolve()).is_file():
            return file
    return None


def _remembered(stored: StoredEvaluation, export: Export) -> Iterator[CountedAttempt]:
    """Yields every ATTEMPT. The vault learns of each person before their id is handed out."""
    records, known, is_writable = attempts(stored), set[str](), True
    while batch := list(islice(records, _AT_ONCE)):
        if is_writable and (new := ids_in(batch, export.form) - known):
            is_writable = remember(stored, export, new)
            known |= new
        yield from batch


def ids_in(records: Iterable[AttemptRecord], form: str) -> set[str]:
    """Returns the crew ids that those ATTEMPTs show in that format."""
    named = ((r.subject, r.claim, None if form == "text" else r.attacker) for r in records)
    return {id_ for ids in named for id_ in ids if id_}


def remember(stored: StoredEvaluation, export: Export, ids: Collection[str]) -> bool:
    """Records that it holds those crew ids. A store that cannot be written must still be read."""
    keys = read_keys(stored.store, stored.key)
    who = unseal(stored.store, stored.key, keys)
    person_of = people_of_entries(stored.store, stored.key)
    people = {person_of[s] for s, each in who.items() if s.startswith("s-") and each.id in ids}
    try:
        if rows := [_sealed(export, person, keys) for person in people]:
            stored.store.apply(*vault.replacing_samples(stored.key, rows))
    except CannotWork as error:
        logging.getLogger(__name__).warning(
            "`biorig erase` will not know of this list of ATTEMPTs, since %s", error
        )
        return False
    return True


def _sealed(export: Export, person: str, keys: Mapping[str, bytes]) -> Sealed:
    name = sha256(export.identity.encode(errors="replace") + keys[person]).hexdigest()
    return Sealed.of(EXPORT, name, person, keys[person], json.encode(export))


def holding_id_of(journal: Journal, person: str) -> list[Export]:
    """Returns the exports that hold one of that person's ids, from the oldest on."""
    rows = journal.unsealed(kind=EXPORT, person=person)
    return sorted((json.decode(data, type=Export) for _, data in rows), key=lambda e: e.at)
