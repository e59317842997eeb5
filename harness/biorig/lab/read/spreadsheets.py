"""Writing ATTEMPTs in each format. A spreadsheet must never take a user's text for a formula."""

import codecs
import csv
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from typing import Any, BinaryIO

from msgspec import json, structs

from biorig.lab.core.attempt_record import AttemptRecord
from biorig.lab.core.output import plain

COLUMNS = AttemptRecord.__struct_fields__
MAX_SHEET_ROWS = 1_048_575  # below the header; the rest go on further sheets

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(records: Iterator[AttemptRecord], out: BinaryIO) -> None:
    rows = _rows(records)
    writer = csv.writer(codecs.getwriter("utf-8")(out))
    writer.writerow(COLUMNS)
    writer.writerows([*map(_csv_cell, row)] for row in rows)


def write_xlsx(records: Iterator[AttemptRecord], out: BinaryIO) -> None:
    from xlsxwriter import Workbook

    rows = _rows(records)
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    with Workbook(out, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss.000"}) as book:
        sheet = _sheet(book)
        for number, row in enumerate(rows):
            if number and not number % MAX_SHEET_ROWS:
                sheet = _sheet(book)
            for column, value in enumerate(row):
                if value is not None:
                    _write(sheet, number % MAX_SHEET_ROWS + 1, column, value)


def _rows(records: Iterator[AttemptRecord]) -> Iterator[list[Any]]:
    first = list(islice(records, 1))  # so that a refusal comes before anything is written
    return map(_row, chain(first, records))


def _row(record: AttemptRecord) -> list[Any]:
    """Returns a record's cells. A list goes into one cell, as JSON."""
    return [
        (json.encode(value).decode() if value else None) if type(value) is tuple else value
        for value in structs.astuple(record)
    ]


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return json.encode(value).decode() if isinstance(value, bool) else value


def _sheet(book: Any) -> Any:
    earlier = len(book.worksheets())
    sheet = book.add_worksheet(f"ATTEMPTs {earlier + 1}" if earlier else "ATTEMPTs")
    sheet.set_column(0, len(COLUMNS) - 1, 15)
    sheet.set_column(*[COLUMNS.index("started_at")] * 2, 24)
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, COLUMNS, book.add_format({"bold": True}))
    return sheet


def _write(sheet: Any, row: int, column: int, value: Any) -> None:
    if not isinstance(value, str):
        sheet.write(row, column, value)
    elif value.startswith("<r>"):  # XlsxWriter would put this into the file as XML
        sheet.write_rich_string(row, column, "<", "r", value[2:])
    else:
        sheet.write_string(row, column, str(value))


def write_json_lines(records: Iterator[AttemptRecord], out: BinaryIO) -> None:
    out.writelines(json.encode(record) + b"\n" for record in records)


def write_text(records: Iterator[AttemptRecord], out: BinaryIO) -> None:
    for each in records:
        line = f"{each.seq:>6}  {each.started_at:%Y-%m-%d %H:%M:%S}  {_in_words(each)}"
        out.write(f"{plain(line)}\n".encode())


def _in_words(each: AttemptRecord) -> str:
    claim = f" as {each.claim}" if each.claim else ""
    parts = (
        f"{part.modality} {part.outcome}" + ("" if part.score is None else f" {part.score:g}")
        for part in each.parts
    )
    notes = (
        each.withdrawn and f"was {each.withdrawn}",
        each.attack_detected and "attack detected",
        each.false_match and "accepted as somebody else",
        each.score is not None and f"score {each.score:g}",
        *parts,
        each.ticket and f"ticket {each.ticket}",
        each.reason,
        each.simulated and "SIMULATED",
    )
    return "; ".join(
        [
            f"{each.subject}{claim}  {each.test} > {each.setting}  "
            f"{each.role} {each.trial}.{each.attempt}  {each.outcome}",
            *(note for note in notes if isinstance(note, str)),
        ]
    )


WRITERS = {"csv": write_csv, "xlsx": write_xlsx, "jsonl": write_json_lines, "text": write_text}
