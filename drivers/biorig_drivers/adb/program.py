"""The adb program, and the server through which it reaches one phone."""

import asyncio
import os
import re
import shutil
import signal
import socket
import sys
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from contextlib import suppress

from biorig_drivers.adb import tether

LOOPBACK = "127.0.0.1"
MAX_LINE_BYTES = 4 << 20  # a screen's dump is one line
INSTALL = "install Android's platform tools, such as by `apt install adb`"

# What adb says of a phone that it cannot use, and the cure.
CURES = {
    "unauthorized": "the phone is not authorised; unlock it, and allow USB debugging there",
    "permissions": (
        "no permission for the phone's USB port; install android-sdk-platform-tools-common, "
        "join the group plugdev, and plug it in again"
    ),
    "offline": "the phone is offline; plug it in again, and unlock it once if it has restarted",
    "not found": "adb does not see the phone; check its cable, USB debugging and `biorig devices`",
}

# Only the exact value 0 turns one off. Older versions scan for emulators up to the given port.
_NO_DISCOVERY = {
    "ADB_MDNS": "0",
    "ADB_USB": "0",
    "ADB_EMU": "0",
    "ADB_LOCAL_TRANSPORT_MAX_PORT": "5553",
}


class AdbError(Exception):
    """The phone cannot be reached or read. The text holds no address, and no output of it."""


def explain(said: str) -> AdbError:
    """Returns the error, with its cure, for what adb said as it failed."""
    cure = next((cure for words, cure in CURES.items() if words in said), None)
    return AdbError(cure or "the link to the phone was cut; check its cable")


class Adb:
    """Runs adb for one phone: on USB by the machine's server, and at host:port by its own."""

    def __init__(self, program: str, serial: str, secret_variable: str) -> None:
        self._program = program
        self._serial = serial
        hidden = secret_variable, "ADB_TRACE"  # which would log all that is typed
        self._environment = {k: v for k, v in os.environ.items() if k not in hidden}
        self._server: Process | None = None
        self._server_options: tuple[str, ...] = ()
        self._clients: list[Process] = []

    async def open(self, timeout_s: float) -> None:
        if not shutil.which(self._program):
            raise AdbError(f"the adb program was not found; {INSTALL}")
        if re.fullmatch(r".+:\d+", self._serial):
            await self._start_server()
            # It exits with 0 whatever happens. The first shell tells how it went.
            connecting = await self._start("connect", self._serial)
            with suppress(TimeoutError):
                await asyncio.wait_for(connecting.communicate(), timeout_s)

    async def shell(self, command: str) -> Process:
        return await self._start("-s", self._serial, "shell", command)

    async def close(self) -> None:
        clients, self._clients = self._clients, []
        server, self._server = self._server, None
        for client in clients:
            if client.returncode is None:
                with suppress(ProcessLookupError):  # `kill` would reap it behind asyncio's back
                    os.kill(client.pid, signal.SIGTERM)
        if server and server.stdin:
            server.stdin.close()
            await server.wait()
        for client in clients:
            if client.stdin:
                client.stdin.close()
            await client.wait()

    async def _start(self, *arguments: str) -> Process:
        # In a session of its own, so that Ctrl-C cannot cut off a decision that is being read.
        client = await asyncio.create_subprocess_exec(
            self._program,
            *self._server_options,
            *arguments,
            stdin=PIPE,
            stdout=PIPE,
            stderr=STDOUT,
            env=self._environment,
            limit=MAX_LINE_BYTES,
            start_new_session=True,
        )
        self._clients.append(client)
        return client

    async def _start_server(self) -> None:
        with socket.create_server((LOOPBACK, 0)) as vacant:
            port = vacant.getsockname()[1]
        self._environment |= _NO_DISCOVERY
        # Given a host by number, a client never starts a server, which would outlive us.
        self._server_options = "-L", f"tcp:{LOOPBACK}:{port}"
        self._server = server = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", tether.__file__),
            *(self._program, "-L", f"tcp:{port}", "nodaemon", "server"),
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            env=self._environment,
            start_new_session=True,
        )
        assert server.stdin
        server.stdin.write(b"\n")
        while server.returncode is None:
            with suppress(OSError):
                (await asyncio.open_connection(LOOPBACK, port))[1].close()
                return
            await asyncio.sleep(0.005)
        raise AdbError("adb's server did not start; it needs a home folder that it can write to")
