"""Lines from standard input, without blocking the event loop."""

import asyncio
import io
import os
from contextlib import suppress
from threading import Thread

from biorig.plugin import Pause

_STDIN = 0
_MAX_LINE_BYTES = 1024


class Keyboard:
    def __init__(self) -> None:
        self._lines: asyncio.Queue[str | None] | None = None

    async def line(self) -> str:
        if self._lines is None:
            self._lines = asyncio.Queue()
            arguments = asyncio.get_running_loop(), self._lines
            Thread(target=_read, args=arguments, name="biorig-keyboard", daemon=True).start()
        # A key that was pressed before the question does not answer it. A pipe is a script.
        while os.isatty(_STDIN) and not self._lines.empty():
            self._or_pause(self._lines.get_nowait())
        return self._or_pause(await self._lines.get())

    def _or_pause(self, line: str | None) -> str:
        if line is None:
            self._lines = None
            raise Pause("standard input has ended, and the tester is needed; run it at a terminal")
        return line


def _read(loop: asyncio.AbstractEventLoop, lines: asyncio.Queue[str | None]) -> None:
    with suppress(RuntimeError):  # the loop has closed
        # Unbuffered: Python cannot exit while a thread waits inside sys.stdin.
        with suppress(OSError), io.FileIO(_STDIN, closefd=False) as stdin:
            while line := stdin.readline(_MAX_LINE_BYTES):
                loop.call_soon_threadsafe(lines.put_nowait, line.decode(errors="replace").strip())
        loop.call_soon_threadsafe(lines.put_nowait, None)
