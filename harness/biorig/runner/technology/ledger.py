"""Writes a technology TEST's events, each with the data that it holds the digest of."""

import asyncio
from hashlib import sha256
from typing import Any

from biorig.method.events import Counted, Extracted, Prepared, Scored
from biorig.runner.recorder import Recorder, now
from biorig.runner.technology.block_store import SCORES
from biorig.runner.technology.census import GROUPS
from biorig.runner.technology.failures import TRIES, Failures
from biorig.store.journal import blobs


class Ledger:
    def __init__(self, recorder: Recorder, test: str) -> None:
        self._recorder, self._test = recorder, test
        self.writing = asyncio.Lock()  # no two commits meet, and none is cancelled

    async def commit(self, hurried: bool = False) -> None:
        async with self.writing:
            await self._recorder.commit(hurried=hurried)

    async def store_extracted(self, done: int, samples: int) -> None:
        self._recorder.note(Extracted(now(), self._test, done, samples))
        await self.commit()

    def note_prepared(self, prepared: Prepared, groups: bytes | None) -> None:
        self._recorder.note(prepared)
        self._attach(GROUPS, groups)

    def note_block(self, number: int, block: bytes) -> None:
        self._recorder.note(Scored(now(), self._test, number, sha256(block).hexdigest()))
        self._attach(SCORES, block)

    async def store_block(self, number: int, block: bytes) -> None:
        self.note_block(number, block)
        await self.commit(hurried=True)

    def note_counted(self, counts: dict[str, Any], failures: Failures) -> None:
        tries = failures.packed() if failures.enrolments else None
        self._recorder.note(Counted(now(), self._test, tries=digest_of(tries), **counts))
        self._attach(TRIES, tries)

    def _attach(self, kind: str, body: bytes | None) -> None:
        """Stores what the last event holds the digest of, in that event's commit."""
        journal, seq = self._recorder.journal, self._recorder.evaluation.seq
        if body is not None:
            journal.attach(blobs.adding_scores(journal.key, self._test, kind, seq, body))


def digest_of(body: bytes | None) -> str | None:
    return None if body is None else sha256(body).hexdigest()
