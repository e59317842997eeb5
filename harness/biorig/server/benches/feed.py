"""What is new in one evaluation, for those who follow it."""

import asyncio
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from biorig.method.events import Event
from biorig.method.status import Status
from biorig.server.benches.wakeup import Bell

MAX_RECENT = 256  # a follower who is further behind reads the journal


class Feed:
    """An evaluation's news. It holds nothing for a follower, so a stalled one costs nothing."""

    def __init__(self) -> None:
        self.bell = Bell()
        self.version = 0
        self.lock = asyncio.Lock()  # for whoever starts or stops its sitting
        self.problem: str | None = None  # what ended the last sitting, if the journal cannot say
        # These two are known only while this server runs the evaluation.
        self.status: Status | None = None
        self._head: int | None = None
        self._recent: deque[tuple[int, Event]] = deque(maxlen=MAX_RECENT)

    def changed(self) -> None:
        self.version += 1
        self.bell.ring()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Wakes the followers at its end, also after a failure, which may have written part."""
        try:
            yield
        finally:
            self.changed()

    async def changed_since(self, version: int, timeout: float) -> None:
        await self.bell.until(lambda: self.version != version, timeout)

    def committed(self, first: int, events: Sequence[Event], status: Status | None) -> None:
        self._recent.extend(enumerate(events, first))
        self._head = first + len(events) - 1
        self.status = status or self.status
        self.changed()

    def let_go(self) -> None:
        """Forgets what the sitting told, since other programs may write from now on."""
        self.status = self._head = None
        self._recent.clear()
        self.changed()

    def after(self, seq: int) -> list[tuple[int, Event]] | None:
        """Returns the events after that seq, or None where only the journal has them."""
        if self._head is None or (behind := self._head - seq) > len(self._recent):
            return None
        return list(islice(reversed(self._recent), max(behind, 0)))[::-1]
