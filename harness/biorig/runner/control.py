"""Stopping a run from outside."""

import asyncio

from biorig.method.events import Actor
from biorig.method.vocabulary import Cause

ON_REQUEST = "paused on request"


class Control:
    """Call it on the run's event loop. To resume, run the evaluation again."""

    def __init__(self) -> None:
        self.stopping = asyncio.Event()
        self.reason = ""  # the program's own words, which the journal may hold
        self.by: Actor | None = None  # who asked for the pause, if not the tester
        self.cause: Cause | None = None  # None where `reason` says it all
        self.note: str | None = None  # a person's words, for the vault
        self.aborting = False

    def pause(
        self, reason: str | None = None, by: Actor | None = None, cause: Cause | None = None
    ) -> None:
        """Pauses at a person's wish. Their reason is kept as a note."""
        if not self.stopping.is_set():
            self.halt(ON_REQUEST, by)
            self.cause, self.note = cause or (Cause.OTHER if reason else None), reason

    def halt(self, words: str, by: Actor | None = None) -> None:
        """Pauses for a reason of the program's own, which goes into the journal as it is."""
        if not self.stopping.is_set():
            self.reason, self.by, self.cause, self.note = words, by, None, None
            self.stopping.set()

    def abort(self, reason: str | None, cause: Cause = Cause.OTHER) -> None:
        """Ends the evaluation for good. The run goes on only to remove its references."""
        self.reason, self.cause, self.note = "the evaluation was aborted", cause, reason
        self.aborting = True
        self.stopping.set()

    def clear(self) -> None:
        self.aborting = False
        self.stopping.clear()
