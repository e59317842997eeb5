"""What is new in one evaluation, for those who follow it."""

import asyncio
import secrets
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from biorig.method.events import Event
from biorig.method.status import Status

MAX_RECENT = 256  # a follower who is further behind reads the journal


class ChangeSignal:
    """Wakes whoever waits for a change. It never waits itself, so nobody can hold it up."""

    def __init__(self) -> None:
        self._waiting: set[asyncio.Future[None]] = set()

    def notify(self) -> None:
        for waiter in self._waiting:
            if not waiter.done():
                waiter.set_result(None)

    async def until(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        """Waits for a condition, which is asked at each change. Returns False on a time-out."""
        try:
            async with asyncio.timeout(timeout):
                while not condition():
                    self._waiting.add(waiter := asyncio.get_running_loop().create_future())
                    try:
                        await waiter
                    finally:
                        self._waiting.remove(waiter)
        except TimeoutError:
            return False
        return True


@dataclass(frozen=True)
class Waiting:
    """A change that is to be made between two ATTEMPTs."""

    by: str
    what: str  # such as "skip"


class Feed:
    """An evaluation's latest events. It holds nothing for a follower, who may stall."""

    def __init__(self) -> None:
        self.signal = ChangeSignal()
        self.version = 0
        self.lock = asyncio.Lock()  # for whoever starts or stops its sitting
        self.problem: str | None = None  # what ended the last sitting, if the journal cannot say
        self.waiting: list[Waiting] = []
        self.refusals: dict[str, str] = {}  # by name: why their last change failed after its wait
        self.mark = "0"  # another whenever somebody starts, takes over or pauses
        self.marked_for: str | None = None  # what they did, in words
        # These two are known only while this server runs the evaluation.
        self.status: Status | None = None
        self._head: int | None = None
        self._recent: deque[tuple[int, Event]] = deque(maxlen=MAX_RECENT)

    def mark_anew(self, words: str) -> None:
        self.mark, self.marked_for = secrets.token_hex(8), words

    def changed(self) -> None:
        self.version += 1
        self.signal.notify()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Wakes the followers at its end, also after a failure, which may have written part."""
        try:
            yield
        finally:
            self.changed()

    async def changed_since(self, version: int, timeout: float) -> None:
        await self.signal.until(lambda: self.version != version, timeout)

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
