"""What passed between host and device in one ATTEMPT, so that a disputed result can be traced."""

from collections import deque
from threading import Lock
from time import perf_counter
from typing import NamedTuple

MAX_LINES = 100  # of a longer exchange, the beginning and the end are kept
MAX_LINE_LENGTH = 400


class TraceLine(NamedTuple):
    ms: float  # since the presentation was asked for; below 0 before that
    text: str
    times: int  # how often it came in a row, as a poll does


class Trace:
    """Collects one line for each exchange with a device. Call it from any thread.

    It is stored in the clear, so it must get no sample, template, name or secret.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._first: list[TraceLine] = []
        self._last: deque[TraceLine] = deque(maxlen=MAX_LINES // 2)
        self._left_out = 0

    def __call__(self, text: str) -> None:
        line = TraceLine(1000 * perf_counter(), str(text)[:MAX_LINE_LENGTH], 1)
        with self._lock:
            newest = self._last or self._first
            if newest and newest[-1].text == line.text:
                newest[-1] = newest[-1]._replace(times=newest[-1].times + 1)
            elif len(self._first) < MAX_LINES // 2:
                self._first.append(line)
            else:
                self._left_out += len(self._last) == self._last.maxlen
                self._last.append(line)

    def take(self, asked_at: float = 0) -> list[TraceLine]:
        """Returns the lines and empties it. Times run from `asked_at`, by `perf_counter`."""
        if not self._first:
            return []
        with self._lock:
            gap = [TraceLine(self._first[-1].ms, "(left out)", self._left_out)]
            lines = [*self._first, *(gap if self._left_out else ()), *self._last]
            self._first, self._left_out = [], 0
            self._last.clear()
        return [
            TraceLine(round(ms - 1000 * asked_at, 3), printable(text), times)
            for ms, text, times in lines
        ]


def printable(text: str) -> str:
    """Blanks control characters, since a device's text must not rewrite a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
