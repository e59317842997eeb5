"""A serial port that is opened for one owner, and read as bytes or as lines of text."""

import errno
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import NamedTuple

import serial
from serial.tools.list_ports import comports

_TICK_S = 0.02  # the port's own time-out stays fixed: changing it reprograms the UART
_WRITE_TIMEOUT_S = 2

MAX_LINE_BYTES = 1024

_ENDING = re.compile(rb"[\r\n\x03]")  # card and Wiegand converters frame a line in STX and ETX
_DECORATION = re.compile(r"^\x02|\x1b\[[0-9;]*m")  # that STX, and a firmware log's colours


class LinkError(Exception):
    """The line failed, or what came over it cannot be trusted."""


class PortLost(LinkError):
    """The port is gone, and must be opened again."""


class SerialPort:
    def __init__(self, address: str, baud: int) -> None:
        """Opens a device such as /dev/ttyUSB0 or COM3, or a pyserial URL."""
        self.address = address
        try:
            self._serial = serial.serial_for_url(
                address, baud, timeout=_TICK_S, write_timeout=_WRITE_TIMEOUT_S, exclusive=True
            )
        except (OSError, ValueError) as error:
            raise LinkError(_why_not_open(address, error)) from error

    def read(self, size: int, deadline: float) -> bytes:
        """Returns `size` bytes, or fewer once the deadline has passed."""
        with self._guarded():
            data = self._serial.read(size)
            while len(data) < size and monotonic() < deadline:
                data += self._serial.read(size - len(data))
            return data

    def write(self, data: bytes) -> None:
        with self._guarded():
            self._serial.write(data)

    def unread(self, limit: int = 4096) -> bytes:
        """Returns what has arrived already. If the port then fails, the next call says so."""
        data = b""
        try:
            with self._guarded():
                while len(data) < limit and (waiting := self._serial.in_waiting):
                    data += self._serial.read(waiting)
        except PortLost:
            if not data:
                raise
        return data

    def drain(self, deadline: float) -> None:
        """Discards input until the line has been quiet for a tick."""
        with self._guarded():
            while self._serial.read(4096) and monotonic() < deadline:
                pass

    def close(self) -> None:
        with suppress(OSError):
            self._serial.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PortLost(f"the serial port failed; is it unplugged? ({error})") from error


def canonical_port(address: str) -> str:
    """Returns a name that is the same for each of the links that lead to a port."""
    return os.path.realpath(address) if os.path.isabs(address) else address  # noqa: PTH117


def _why_not_open(address: str, error: Exception) -> str:
    match getattr(error, "errno", None):
        case errno.ENOENT:
            found = ", ".join(sorted(port.device for port in comports())) or "none"
            return (
                f"the port {address} does not exist; plug the device in, or correct `port` "
                f"under [bench] (ports on this machine: {found})"
            )
        case errno.EAGAIN | errno.EBUSY:
            return f"the port {address} is busy; close the other program that has it open"
        case errno.EACCES | errno.EPERM:
            return (
                f"no permission to open the port {address}; add this user to the port's group "
                "(usually dialout), and log in again"
            )
    return f"the port {address} cannot be opened ({error}); check `port` under [bench]"


class Line(NamedTuple):
    text: str
    is_sound: bool  # not garbled, too long, or begun before `disown`


class Splitter:
    """Cuts a stream of bytes into lines. One counts only if it is whole, clean and new."""

    def __init__(self, prompt: str = "") -> None:
        self._prompt = prompt.strip()
        self._begun = b""
        self._is_spoilt = False

    @property
    def is_mid_line(self) -> bool:
        return bool(self._text(self._begun))

    def disown(self) -> None:
        """Spoils the line that has begun, whose rest must not pass for one: NO, and then MATCH."""
        self._is_spoilt |= self.is_mid_line

    def feed(self, data: bytes) -> list[Line]:
        *ended, self._begun = _ENDING.split(self._begun + data)
        lines = []
        for raw in ended:
            text = self._text(raw)
            is_clean = text.replace("\t", " ").isprintable() and "\ufffd" not in text
            is_sound = is_clean and len(raw) <= MAX_LINE_BYTES and not self._is_spoilt
            if text or not is_sound:
                lines.append(Line(text[:MAX_LINE_BYTES], is_sound))
            self._is_spoilt = False
        self._begun = self._begun[: MAX_LINE_BYTES + 1]
        return lines

    def _text(self, raw: bytes) -> str:
        text = _DECORATION.sub("", raw.decode(errors="replace")).strip(" \t")
        return text.removeprefix(self._prompt).lstrip(" \t")


class LinePort:
    """Sends and reads lines, and blocks. They wait in `lines`, so giving up loses none."""

    def __init__(self, port: SerialPort, ending: str, prompt: str) -> None:
        self.lines: deque[Line] = deque()
        self.splitter = Splitter(prompt)
        self._port = port
        self._ending = ending
        self._echo: str | None = None

    def send(self, command: str) -> None:
        self._echo = command.strip()
        self._port.write((command + self._ending).encode())

    def listen(self) -> None:
        """Takes in what has arrived, and does not wait."""
        for line in self.splitter.feed(self._port.unread()):
            if line.text == self._echo:
                self._echo = None
            else:
                self.lines.append(line)
