"""Puts an ATTEMPT's trace, template and pictures into the commit of its events."""

from hashlib import sha256

from msgspec import json

from harness.method.events import Kept
from harness.ports.trace import TraceLine
from harness.runner.recorder import Recorder, now
from harness.store import samples, vault
from harness.store.samples import TEMPLATE, Sealed


class Keeper:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._journal = journal = recorder.journal
        with journal.store.connection() as connection:
            self._keys = vault.keys(connection, journal.key)
            held = samples.read(connection, journal.key, kind=TEMPLATE)
            self.templates = {sealed.name: sealed.opened(self._keys) for sealed in held}

    def trace(self, lines: list[TraceLine]) -> str:
        """Gives the digest, for the event that is noted next."""
        body = json.encode(lines)
        self._journal.attach_trace(self._recorder.evaluation.seq + 1, body)
        return sha256(body).hexdigest()

    def template(self, subject: str, reference: str, data: bytes) -> None:
        self.discard(reference)
        self._seal(TEMPLATE, reference, subject, data)
        self.templates[reference] = data

    def discard(self, reference: str) -> None:
        if self.templates.pop(reference, None) is not None:
            self._journal.attach(samples.discarding(self._journal.key, TEMPLATE, reference))

    def picture(self, kind: str, seq: int, subject: str, data: bytes | None) -> None:
        """The digest is of the sealed bytes, so it says nothing once the key is erased."""
        digest = sha256(self._seal(kind, str(seq), subject, data)).hexdigest() if data else None
        self._recorder.note(Kept(now(), seq, kind, digest))

    def _seal(self, kind: str, name: str, subject: str, data: bytes) -> bytes:
        person = self._recorder.evaluation.roster.person[subject]
        sealed = Sealed.of(kind, name, person, self._keys[person], data)
        self._journal.attach(samples.adding(self._journal.key, sealed))
        return sealed.sealed
