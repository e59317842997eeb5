"""The adb program: its server, a shell on one phone, and the list of phones."""

import asyncio
import os
import re
import secrets
import shutil
import signal
import socket
import sys
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from biorig_drivers.android import tether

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

MAX_REPLY_CHARACTERS = 8 << 20

DEFAULT_PORT = "5037"
MAX_LISTING_BYTES = 1 << 16
SYSFS = Path("/sys/bus/usb/devices")
NODES = Path("/dev/bus/usb")

_ADB_INTERFACE = ["ff", "42", "01"]  # class, subclass and protocol
_ROW = re.compile(
    r"(\S+)\s+(device|unauthorized|offline|no permissions|authorizing|connecting|recovery"
    r"|sideload|bootloader|rescue)\b(?:.* model:(\S+))?"
)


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
    """Runs commands through standard input, so that none is in a process list.

    Two fresh marks round each reply keep out chatter, and stale or cut ones.
    """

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


class Listed(NamedTuple):
    serial: str
    state: str | None  # as adb words it; None if no server has greeted the phone
    model: str


def parse_devices(text: str) -> list[Listed]:
    """Returns the phones in adb's list, without its heading and a server's remarks."""
    rows = filter(None, map(_ROW.match, text.splitlines()))
    return [Listed(row[1], row[2], (row[3] or "").replace("_", " ")) for row in rows]


def known_to_server() -> list[Listed]:
    """Returns the phones that adb's server knows, if one is already running.

    The adb program would start a server, which greets every phone, or kill one of another version.
    """
    port, request = os.environ.get("ANDROID_ADB_SERVER_PORT") or DEFAULT_PORT, b"host:devices-l"
    with (
        suppress(OSError, ValueError, OverflowError),
        socket.create_connection((LOOPBACK, int(port)), timeout=2) as server,
        server.makefile("rb") as reply,
    ):
        server.sendall(b"%04x%s" % (len(request), request))
        if reply.read(8).startswith(b"OKAY"):
            return parse_devices(reply.read(MAX_LISTING_BYTES).decode(errors="replace"))
    return []


def on_usb() -> list[Listed]:
    """Returns the phones on USB, from what Linux noted when they were plugged in."""
    found = []
    for interface in sorted(SYSFS.glob("*:*")):
        device = SYSFS / interface.name.partition(":")[0]
        with suppress(OSError):  # unplugged meanwhile
            kind = _read(interface, "bInterfaceClass", "bInterfaceSubClass", "bInterfaceProtocol")
            if kind == _ADB_INTERFACE:
                serial, model, bus, number = _read(device, "serial", "product", "busnum", "devnum")
                may_use = os.access(NODES / bus.zfill(3) / number.zfill(3), os.R_OK | os.W_OK)
                found.append(Listed(serial, None if may_use else "no permissions", model))
    return found


def _read(folder: Path, *names: str) -> list[str]:
    return [(folder / name).read_text("utf-8", "replace").strip() for name in names]
