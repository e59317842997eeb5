"""What is stored beside an ATTEMPT: its trace, a template, its sample and a witness's picture."""

import asyncio
from contextlib import suppress
from hashlib import sha256
from typing import Any

from msgspec import json

from biorig.errors import BiorigError
from biorig.method.events import Attempt, Kept
from biorig.method.fold.review_samples import is_needed
from biorig.plugin import Imager, Sample
from biorig.plugin.faults import abandon, contained
from biorig.plugin.trace import TraceLine
from biorig.runner.recorder import Recorder, now
from biorig.runner.watchdog import Watchdog
from biorig.store import vault
from biorig.store.vault import FOR_REVIEW, TEMPLATE, Sealed


class Attachments:
    """Adds these to the recorder's next commit, and holds the templates in memory."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._journal = journal = recorder.journal
        self._keys = journal.person_keys()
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

    def sample(self, seq: int, attempt: Attempt, sample: Sample) -> None:
        """Seals an ATTEMPT's sample, if the profile keeps samples or an OPERATOR may need it."""
        evaluation, subject = self._recorder.evaluation, attempt.place.subject
        if evaluation.profile.keep_samples:
            self.picture("sample", seq, subject, sample)
        elif is_needed(evaluation, seq, attempt):
            self.picture(FOR_REVIEW, seq, subject, sample)

    def picture(self, kind: str, seq: int, subject: str, sample: Sample | None) -> None:
        """Seals a sample. The digest is of the sealed bytes, so it says nothing after erasure."""
        digest = None
        if sample and sample.data:
            digest = sha256(self._seal(kind, str(seq), subject, sample.packed())).hexdigest()
        self._recorder.note(Kept(now(), seq, kind, digest))

    def _seal(self, kind: str, name: str, subject: str, data: bytes) -> bytes:
        person = self._recorder.evaluation.roster.person[subject]
        sealed = Sealed.of(kind, name, person, self._keys[person], data)
        self._journal.attach(vault.adding_sample(self._journal.key, sealed))
        return sealed.sealed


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
