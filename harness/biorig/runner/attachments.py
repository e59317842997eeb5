"""What is stored beside an ATTEMPT: its trace, a template, its sample and a witness's picture."""

import asyncio
import logging
from contextlib import suppress
from hashlib import sha256
from typing import Any

from msgspec import json

from biorig.errors import BiorigError
from biorig.method.events import Attempt, Keeping, Kept, Place
from biorig.method.fold.review_samples import is_needed
from biorig.method.vocabulary import Outcome
from biorig.plugin import Imager, Sample
from biorig.plugin.faults import abandon, blamed, contained
from biorig.plugin.sample import StreamedSample
from biorig.plugin.trace import TraceLine
from biorig.runner.bench import Bench
from biorig.runner.large_sample import LargeSample, NotKept
from biorig.runner.recorder import Recorder, now
from biorig.runner.watchdog import Watchdog
from biorig.store import vault
from biorig.store.journal.pieces import PIECE_BYTES
from biorig.store.vault import FOR_REVIEW, TEMPLATE, Sealed

MAX_INLINE_BYTES = 1 << 20  # a larger sample would hold up every result that shares its commit


class Attachments:
    """Adds these to the recorder's next commit, and holds the templates in memory.

    A large sample is only announced there. `catch_up` seals it, before the next ATTEMPT.
    """

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._journal = journal = recorder.journal
        self._keys = journal.person_keys()
        self._large: list[LargeSample] = []
        self.templates = {sealed.name: data for sealed, data in journal.unsealed(kind=TEMPLATE)}

    def trace(self, lines: list[TraceLine]) -> str:
        """Attaches a trace to the event that is noted next, and returns its digest."""
        body = json.encode(lines)
        self._journal.attach_trace(self._recorder.evaluation.seq + 1, body)
        return sha256(body).hexdigest()

    def template(self, subject: str, reference: str, data: bytes) -> None:
        self.discard(reference)
        self._seal(TEMPLATE, reference, subject, data)
        self.templates[reference] = data

    def discard(self, reference: str) -> None:
        if self.templates.pop(reference, None) is not None:
            self._journal.attach(vault.discarding_sample(self._journal.key, TEMPLATE, reference))

    def sample(self, seq: int, attempt: Attempt, sample: Sample | StreamedSample) -> None:
        """Seals an ATTEMPT's sample, if the profile keeps samples or an OPERATOR may need it."""
        evaluation, place = self._recorder.evaluation, attempt.place
        if attempt.outcome is Outcome.VOID or (isinstance(sample, Sample) and not sample.data):
            let_go(sample)
        elif evaluation.profile.keep_samples:
            self.picture("sample", seq, place, sample)
        elif is_needed(evaluation, seq, attempt):
            self.picture(FOR_REVIEW, seq, place, sample)
        else:
            let_go(sample)

    def picture(
        self, kind: str, seq: int, place: Place, sample: Sample | StreamedSample | None
    ) -> None:
        """Seals a sample. The digest is of the sealed bytes, so it says nothing after erasure."""
        if isinstance(sample, StreamedSample) or (sample and len(sample.data) > MAX_INLINE_BYTES):
            person = self._recorder.evaluation.roster.person[place.subject]
            self._large.append(LargeSample(seq, kind, person, self._keys[person], sample))
            self._recorder.note(Keeping(now(), seq, kind, place))
            return
        digest = None
        if sample and sample.data:
            sealed = self._seal(kind, str(seq), place.subject, sample.packed())
            digest = sha256(sealed).hexdigest()
        self._recorder.note(Kept(now(), seq, kind, digest))

    @property
    def room(self) -> int:
        """The bytes that the next sample may need, to judge by the last large one."""
        return self._recorder.evaluation.large_samples.last_pieces * PIECE_BYTES

    @property
    def is_behind(self) -> bool:
        return bool(self._large) or self._recorder.must_sweep

    async def catch_up(self, bench: Bench) -> None:
        """Commits what is pending, seals the large samples, and sweeps up stray pieces."""
        recorder = self._recorder
        await recorder.commit(hurried=True)
        while self._large:
            large = self._large.pop(0)
            try:
                await self._seal_large(large, bench)
                await recorder.commit()
            finally:
                let_go(large.sample)
        if recorder.must_sweep:
            await recorder.sweep()

    async def _seal_large(self, large: LargeSample, bench: Bench) -> None:
        """Notes its `kept` event, whatever becomes of it."""
        try:
            await large.seal(self._recorder, bench)
        except NotKept as failure:
            self._recorder.note(Kept(now(), large.seq, large.kind, None, failure=str(failure)))
            self._recorder.must_sweep = True
            words = f"the sample of event {large.seq} was not kept: {failure}"
            if failure.__cause__:  # the store is at fault, so the next would be lost too
                bench.control.halt(words)
                words += f" ({failure.__cause__})"
            logging.getLogger(__name__).warning("In %r, %s.", self._journal.id, words)

    def _seal(self, kind: str, name: str, subject: str, data: bytes) -> bytes:
        person = self._recorder.evaluation.roster.person[subject]
        sealed = Sealed.of(kind, name, person, self._keys[person], data)
        self._journal.attach(vault.adding_sample(self._journal.key, sealed))
        return sealed.sealed


def let_go(sample: Sample | StreamedSample | None) -> None:
    """Closes a sample's file, if it has one."""
    if isinstance(sample, StreamedSample):
        with suppress(BiorigError), blamed():
            sample.close()


class WitnessShots:
    """Takes a witness's pictures from the prompt on: nobody knows when the ARTEFACT arrives."""

    def __init__(self, camera: Imager[Any]) -> None:
        self.has_failed = True
        self._camera = camera
        self._newest: Sample | None = None
        self._is_over = False
        self._taking = contained(self._take())

    async def last_picture(self, watchdog: Watchdog, timeout_s: float) -> Sample | None:
        """Returns the one that was being taken when the TOE decided, or else the one before."""
        self._is_over = True
        with suppress(BiorigError):
            await watchdog.call(self._finished(), timeout_s)
        return self._newest

    def cancel(self) -> None:
        abandon(self._taking)

    async def _finished(self) -> None:
        await self._taking

    async def _take(self) -> None:
        while isinstance(picture := await self._camera.capture(), Sample):
            self._newest = picture
            if self._is_over:
                self.has_failed = False
                return
            await asyncio.sleep(0)
