"""A serial port that is opened for one owner, and read against a deadline."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

import serial
from serial.tools.list_ports import comports

_TICK_S = 0.02  # the port's own time-out stays fixed: changing it reprograms the UART
_WRITE_TIMEOUT_S = 2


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
