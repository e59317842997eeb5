"""Output for other programs: always UTF-8, whatever the terminal speaks."""

import codecs
import csv
import sys
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from msgspec import json, structs

from harness.lab.records import AttemptRecord

_FORMULA_STARTS = ("=", "+", "-", "@")

_encode = json.Encoder().encode


def json_line(document: object) -> bytes:
    return _encode(document) + b"\n"


def as_json(document: object) -> None:
    sys.stdout.buffer.write(json_line(document))


def as_json_lines(records: Iterator[AttemptRecord]) -> None:
    sys.stdout.buffer.writelines(map(json_line, records))


def as_csv(records: Iterator[AttemptRecord]) -> None:
    first = list(islice(records, 1))  # so that an unknown id prints no header
    writer = csv.writer(codecs.getwriter("utf-8")(sys.stdout.buffer))
    writer.writerow(AttemptRecord.__struct_fields__)
    writer.writerows(map(_cells, chain(first, records)))


def _cells(record: AttemptRecord) -> list[Any]:
    started_at = record.started_at.isoformat().replace("+00:00", "Z")
    return [
        _cell(value) for value in structs.astuple(structs.replace(record, started_at=started_at))
    ]


def _cell(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet must not take a user's text for a formula
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    return "true" if value is True else "false" if value is False else value
