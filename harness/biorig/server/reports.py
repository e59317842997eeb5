"""Reports as bytes, for a caller who has no folder. Run these in a worker process."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read import exports
from biorig.lab.reports import verify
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


def attempts_table(stored: StoredEvaluation, form: str, by: str) -> bytes:
    exports.export(stored, table := BytesIO(), form, by)
    return table.getvalue()


def verify_bundle(data: bytes, fingerprint: str | None) -> Audit:
    """Checks an uploaded bundle. It names nobody, so it may lie on the disk for a moment."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "evidence.zip")).write_bytes(data)
        audit = verify.verify_bundle(file, fingerprint)
    return replace(audit, id=file.name) if audit.id == str(file) else audit
