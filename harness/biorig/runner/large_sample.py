"""Seals a large sample piece by piece, once its ATTEMPT's result is on disk."""

import os
from asyncio import to_thread
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO

from biorig.errors import BiorigError, CannotWork
from biorig.method.events import Kept
from biorig.plugin import Pause
from biorig.plugin.sample import MAX_SAMPLE_BYTES, LocalSample, Sample, Seekable, StreamedSample
from biorig.runner.bench import Bench
from biorig.runner.recorder import Recorder, now
from biorig.runner.watchdog import TimedOut
from biorig.store import vault
from biorig.store.db.cipher import generate_key
from biorig.store.db.writer import Commit
from biorig.store.journal.journal import Journal
from biorig.store.journal.pieces import PIECE_BYTES, Manifest, Pieces, digest
from biorig.store.vault import Sealed

# These go into the journal, and so name no path.
TOO_LARGE = f"it is above the limit of {MAX_SAMPLE_BYTES >> 20:,} MiB"
EMPTY = "it is empty"
UNREADABLE = "its file could not be read"
CHANGED = "its file changed while it was read"
LATE = "it did not arrive in time"
STOPPED = "the sitting stopped before it arrived"
NO_ROOM = "the store's disk has no room for it"
NOT_WRITTEN = "the store could not write it"


class NotKept(BiorigError):
    """Why a sample was not kept. Its cause is a CannotWork if the store is at fault."""


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError):  # the second, if it was closed
        raise NotKept(UNREADABLE) from None


@dataclass(frozen=True)
class LargeSample:
    """One that a `keeping` event has announced."""

    seq: int
    kind: str
    person: str
    key: bytes  # that person's
    sample: Sample | StreamedSample

    async def seal(self, recorder: Recorder, bench: Bench) -> None:
        """Stores its pieces, and notes its `kept` event, or raises NotKept."""
        journal, file = recorder.journal, await self._content(bench)
        with _reading():
            size = file.seek(0, os.SEEK_END)
        if not size:
            raise NotKept(EMPTY)
        if size > MAX_SAMPLE_BYTES:
            raise NotKept(TOO_LARGE)
        manifest = Manifest(self.sample.media_type, size, PIECE_BYTES, generate_key())
        hashes = []
        try:
            for number in range(manifest.count):
                commit, hash_ = await to_thread(self._sealing, journal, file, manifest, number)
                await journal.store.writer.commit(commit)
                hashes.append(hash_)
        except CannotWork as failure:
            raise NotKept(NOT_WRITTEN) from failure
        row = Sealed.of(self.kind, str(self.seq), self.person, self.key, manifest.packed())
        journal.attach(vault.adding_sample(journal.key, row))
        recorder.note(Kept(now(), self.seq, self.kind, digest(hashes, row.sealed), len(hashes)))

    async def _content(self, bench: Bench) -> Seekable:
        if isinstance(self.sample, Sample):
            return BytesIO(self.sample.data)  # which copies nothing
        try:
            if isinstance(self.sample, LocalSample):
                return await self.sample.content()
            return await bench.watchdog.call(self.sample.content(), bench.adapter.options.timeout_s)
        except NotKept:
            raise
        except TimedOut:
            raise NotKept(LATE) from None
        except Pause:
            raise NotKept(STOPPED) from None
        except BiorigError:
            raise NotKept(UNREADABLE) from None

    def _sealing(
        self, journal: Journal, file: Seekable, manifest: Manifest, number: int
    ) -> tuple[Commit, bytes]:
        start = number * manifest.piece_bytes
        try:
            journal.store.require_free_space(manifest.size - start)  # others write too
        except CannotWork as failure:
            raise NotKept(NO_ROOM) from failure
        with _reading():
            file.seek(start)
            data = file.read(manifest.piece_bytes)
            if file.seek(0, os.SEEK_END) != manifest.size:
                raise NotKept(CHANGED)
        pieces = Pieces(journal, self.kind, str(self.seq))
        return pieces.sealing(number, self.person, manifest.key, data)
