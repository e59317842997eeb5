"""The phone's log as it is written. A mark fences off the old lines, since clearing can fail."""

import asyncio
import re
import secrets
from asyncio.subprocess import Process
from collections.abc import Callable

from biorig_drivers.adb.program import AdbError
from biorig_drivers.adb.shell import Shell, lines_of
from biorig_drivers.android.logcat import MAX_LINE_LENGTH

COMMAND = "logcat -b main -b system -v epoch -T 1 '*:V'"

_LINE = re.compile(r" *(\d+\.\d+) +(?:\S+ +){2,3}[VDIWEF] (.*?) *: (.*)")


class LogStream:
    """Follows logcat, and gives `on_line` each new line as "TAG: message"."""

    def __init__(
        self, process: Process, shell: Shell, timeout_s: float, on_line: Callable[[str], None]
    ) -> None:
        self._shell = shell
        self._timeout_s = timeout_s
        self._on_line = on_line
        self._since: float | None = None  # by the phone's clock
        self._mark = ""
        self._marked_at = 0.0
        self._arrived = asyncio.Event()
        self._failure: AdbError | None = None
        self._reader = asyncio.create_task(self._read(process))

    async def fence(self) -> None:
        """Shuts out every line that was written before now."""
        await self.catch_up()
        self._since = self._marked_at

    async def catch_up(self) -> None:
        """Returns once all that was written so far has been passed on."""
        self._mark = secrets.token_hex(8)
        self._arrived.clear()
        deadline = asyncio.get_running_loop().time() + self._timeout_s
        # Written again and again, since a logcat that is still starting can miss it.
        while not self._arrived.is_set():
            self.check()
            if asyncio.get_running_loop().time() > deadline:
                raise AdbError("the phone's log is silent; turn it on in the developer options")
            await self._shell.run(f"log -t biorig {self._mark}")
            waiting = asyncio.create_task(self._arrived.wait())
            try:
                await asyncio.wait(
                    [waiting, self._reader], timeout=0.2, return_when="FIRST_COMPLETED"
                )
            finally:
                waiting.cancel()

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._reader.cancel()

    async def _read(self, process: Process) -> None:
        try:
            async for line in lines_of(process):
                if not (parts := _LINE.match(line[:MAX_LINE_LENGTH])):
                    continue
                at, tag, message = float(parts[1]), parts[2], parts[3]
                if tag == "biorig" and message == self._mark:
                    self._marked_at = at
                    self._arrived.set()
                elif self._since is not None and at >= self._since:
                    self._on_line(f"{tag}: {message}")
        except AdbError as failure:
            self._failure = failure
