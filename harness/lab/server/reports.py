"""Reports as bytes, for a caller who has no folder. Run these in a worker process."""

import asyncio
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from harness.lab import evidence, exports, issuing, spreadsheets
from harness.lab.amending import Why
from harness.lab.audit import Audit
from harness.lab.issuing import Issue
from harness.report.checking import JSON
from harness.report.keeping import pictured


def zipped(files: Mapping[str, bytes]) -> bytes:
    with ZipFile(packed := BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def shows_people(files: Mapping[str, bytes]) -> bool:
    return bool(pictured(files[JSON]))


def attempts_table(id_: str, store: str, form: str, by: str) -> bytes:
    write = spreadsheets.write_csv if form == "csv" else spreadsheets.write_xlsx
    write(exports.attempts(id_, store, export=exports.Export.now(by, form)), table := BytesIO())
    return table.getvalue()


def authorise(id_: str, store: str, why: Why, lab_file: Path, **chosen: Any) -> Issue:
    return asyncio.run(issuing.authorise(id_, store, why=why, lab_file=lab_file, **chosen))


def verify_bundle(data: bytes, fingerprint: str | None) -> Audit:
    """A bundle names nobody, so it may lie on the disk for a moment."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "evidence.zip")).write_bytes(data)
        audit = evidence.verify_bundle(file, fingerprint)
    return replace(audit, id=file.name) if audit.id == str(file) else audit
