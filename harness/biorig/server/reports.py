"""Reports as bytes, for a caller who has no folder."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO
from time import monotonic
from zipfile import ZipFile

from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read import exports
from biorig.lab.reports import draft
from biorig.lab.reports.basis import Sources
from biorig.lab.reports.draft import Draft
from biorig.lab.reports.signing_key import public_key
from biorig.method.status import Status
from biorig.method.vocabulary import Verdict
from biorig.server.benches.config import Config
from biorig.server.workers import Workers

MAX_KEPT = 4
KEPT_S = 3600  # a draft says when it was made


def zipped(files: Mapping[str, bytes]) -> bytes:
    with ZipFile(packed := BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def attempts_table(stored: StoredEvaluation, form: str, by: str) -> bytes:
    exports.export(stored, table := BytesIO(), form, by)
    return table.getvalue()


@dataclass(frozen=True)
class OpenedDraft:
    """What a draft that somebody opened was made from, and what it said."""

    seq: int
    basis: str
    verdict: Verdict


class Drafts:
    """The latest drafts, so that the files of one go together, and who has opened which."""

    def __init__(self, config: Config, workers: Workers) -> None:
        self._lab_file = config.lab_file
        self._workers = workers
        self._kept: dict[tuple[object, ...], tuple[float, asyncio.Task[Draft]]] = {}
        self._readings: dict[tuple[str, str], OpenedDraft] = {}  # by evaluation and evaluator

    async def get(self, stored: StoredEvaluation, status: Status) -> Draft:
        """Returns the draft of a journal with that status. Those who ask together share it."""
        key = stored.id, status.seq, status.state, await asyncio.to_thread(self._made_with, stored)
        until, task = self._kept.pop(key, (0.0, None))
        if not task or (task.done() and (task.exception() or monotonic() > until)):
            work = self._workers.run_on(draft.make_draft, stored, self._lab_file)
            until, task = monotonic() + KEPT_S, asyncio.create_task(work)
        self._kept[key] = until, task
        if len(self._kept) > MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        return await asyncio.shield(task)

    def _made_with(self, stored: StoredEvaluation) -> object:
        return Sources.read(stored, self._lab_file).basis, public_key(stored.store)

    def note_reading(self, id_: str, name: str, opened: Draft) -> None:
        self._readings[id_, name] = OpenedDraft(opened.seq, opened.basis, opened.verdict)

    def reading(self, id_: str, name: str) -> OpenedDraft | None:
        """Returns the draft that they opened last, unless they have authorised since."""
        return self._readings.get((id_, name))

    def forget_reading(self, id_: str, name: str) -> None:
        self._readings.pop((id_, name), None)
