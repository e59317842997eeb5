"""One shell on the phone, fed through standard input, so that no command is in a process list."""

import asyncio
import secrets
from asyncio.subprocess import Process
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress

from biorig_drivers.adb.program import AdbError, explain

MAX_REPLY_CHARACTERS = 8 << 20


async def lines_of(process: Process) -> AsyncIterator[str]:
    """Yields adb's lines, and raises at their end: adb exits with 0 when the link is cut."""
    assert process.stdout
    last: deque[str] = deque(maxlen=8)
    try:
        while line := await process.stdout.readline():
            last.append(line.replace(b"\0", b"").decode(errors="replace").rstrip("\r\n"))
            yield last[-1]
    except ValueError:
        raise AdbError("the phone sent a line that is far too long") from None
    raise explain("\n".join(line for line in last if line.startswith(("error:", "adb:"))))


class Shell:
    """Runs commands. Two fresh marks round each reply keep out chatter, and stale or cut ones."""

    def __init__(self, process: Process, timeout_s: float) -> None:
        self._process = process
        self._timeout_s = timeout_s

    async def run(self, command: str, longer_s: float = 0) -> str:
        assert self._process.stdin
        mark = secrets.token_hex(8)
        # The quotes keep a terminal's echo of this line from passing for a mark.
        line = f"echo {mark}''-begin; {command}; echo {mark}''-end\n"
        try:
            async with asyncio.timeout(self._timeout_s + longer_s):
                if not self._process.stdin.is_closing():
                    with suppress(ConnectionError):  # what adb said on its way out tells why
                        self._process.stdin.write(line.encode())
                        await self._process.stdin.drain()
                return await self._reply(f"{mark}-begin", f"{mark}-end")
        except TimeoutError:
            raise AdbError("the phone does not answer; check its cable, or restart it") from None

    async def _reply(self, begin: str, end: str) -> str:
        lines = lines_of(self._process)
        while not (await anext(lines)).endswith(begin):
            pass
        reply, size = [], 0
        while not (line := await anext(lines)).endswith(end):
            reply.append(line)
            if (size := size + len(line) + 1) > MAX_REPLY_CHARACTERS:
                raise AdbError("the phone's reply is far too long")
        return "\n".join([*reply, line.removesuffix(end)])
