"""Reports as bytes, for a caller who has no folder. Run these in a worker process."""

import asyncio
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from biorig.lab.change.amendments import Why
from biorig.lab.read import exports, spreadsheets
from biorig.lab.reports import issue, verify
from biorig.lab.reports.issue import Issue
from biorig.lab.reports.verify import Audit
from biorig.report.evidence.issued import pictured_people
from biorig.report.evidence.verify import JSON


def zipped(files: Mapping[str, bytes]) -> bytes:
    with ZipFile(packed := BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def shows_people(files: Mapping[str, bytes]) -> bool:
    return bool(pictured_people(files[JSON]))


def attempts_table(id_: str, store: str, form: str, by: str) -> bytes:
    write = spreadsheets.write_csv if form == "csv" else spreadsheets.write_xlsx
    write(exports.attempts(id_, store, export=exports.Export.now(by, form)), table := BytesIO())
    return table.getvalue()


def authorise(id_: str, store: str, why: Why, lab_file: Path, **chosen: Any) -> Issue:
    return asyncio.run(issue.authorise(id_, store, why=why, lab_file=lab_file, **chosen))


def verify_bundle(data: bytes, fingerprint: str | None) -> Audit:
    """A bundle names nobody, so it may lie on the disk for a moment."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "evidence.zip")).write_bytes(data)
        audit = verify.verify_bundle(file, fingerprint)
    return replace(audit, id=file.name) if audit.id == str(file) else audit
