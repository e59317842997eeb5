"""Stopping a run from outside."""

import asyncio

from harness.method.events import Actor


class Control:
    """Call it on the run's event loop. To resume, run the evaluation again."""

    def __init__(self) -> None:
        self.stopping = asyncio.Event()
        self.reason = ""
        self.by: Actor | None = None  # who asked for the pause, if not the tester
        self.aborting = False

    def pause(self, reason: str = "paused on request", by: Actor | None = None) -> None:
        if not self.stopping.is_set():
            self.reason, self.by = reason, by
            self.stopping.set()

    def abort(self, reason: str) -> None:
        """Ends the evaluation for good. The run goes on only to remove its references."""
        self.reason, self.aborting = reason, True
        self.stopping.set()

    def clear(self) -> None:
        self.aborting = False
        self.stopping.clear()
