"""Reports as bytes, for a caller who has no folder."""

import asyncio
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from time import monotonic
from zipfile import ZipFile

from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read import exports
from biorig.lab.reports import draft, verify
from biorig.lab.reports.verify import Audit
from biorig.report.evidence.issued import pictured_people
from biorig.report.evidence.verify import JSON
from biorig.server.benches.config import Config
from biorig.server.workers import Workers

MAX_KEPT = 4
KEPT_S = 60  # a report also tells of other evaluations, and of the lab's file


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


class Drafts:
    """The drafts that were asked for last, so that the files of one go together."""

    def __init__(self, config: Config, workers: Workers) -> None:
        self._lab_file = config.file.lab_file
        self._workers = workers
        self._kept: dict[tuple[str, int], tuple[float, asyncio.Task[dict[str, bytes]]]] = {}

    async def get(self, stored: StoredEvaluation, seq: int) -> dict[str, bytes]:
        """Returns the draft of a journal that stands at `seq`. Those who ask together share it."""
        until, task = self._kept.pop((stored.id, seq), (0.0, None))
        if not task or (task.done() and (task.exception() or monotonic() > until)):
            work = self._workers.run_on(draft.draft, stored, self._lab_file)
            until, task = monotonic() + KEPT_S, asyncio.create_task(work)
        self._kept[stored.id, seq] = until, task
        if len(self._kept) > MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        return await asyncio.shield(task)
