"""The phone's log. Its clock is not the host's, and its buffer is never cleared."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Lock
from time import monotonic

CLOCK_S = 1_600_000_000  # when the phone believes that its host started


class Log:
    def __init__(self) -> None:
        self._lock = Lock()
        self._buffer: deque[str] = deque(maxlen=1_000)
        self._readers: list[SimpleQueue[str]] = []

    def write(self, level: str, tag: str, message: str, age_s: float = 0) -> None:
        at = CLOCK_S + monotonic() - age_s
        self.write_raw(f"{at:19.3f}  1500  1500 {level} {tag:8}: {message}\n")

    def write_raw(self, line: str) -> None:
        with self._lock:
            self._buffer.append(line)
            for reader in self._readers:
                reader.put(line)

    def dump(self) -> str:
        with self._lock:
            return "".join(self._buffer)

    @contextmanager
    def follow(self, replayed: int) -> Iterator[SimpleQueue[str]]:
        reader: SimpleQueue[str] = SimpleQueue()
        with self._lock:
            reader.put("".join(["--------- beginning of main\n", *[*self._buffer][-replayed:]]))
            self._readers.append(reader)
        try:
            yield reader
        finally:
            with self._lock:
                self._readers.remove(reader)
