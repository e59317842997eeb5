"""Frames out and in. The sensor sends one, and waits for the host's answer."""

from collections.abc import Callable
from time import monotonic

from biorig_drivers.upek import frames
from biorig_drivers.upek.frames import Frame, Kind
from biorig_drivers.usb_bus import UsbError
from biorig_drivers.usb_device import UsbDevice

_OUT, _IN = 0x02, 0x81
_HEAD_SIZE, _REST_SIZE = 64, 1988


class Link:
    def __init__(self, usb: UsbDevice, timeout_s: float, trace: Callable[[str], None]) -> None:
        self.trace = trace
        self._usb = usb
        self._timeout_s = timeout_s
        self._seq = -1  # of the last numbered frame that was sent

    def knock(self) -> None:
        self._usb.control(0x40, 0x0C, 0x0100, 0x0400, b"\0")
        self._seq = -1
        self.await_kind(Kind.HELLO)

    def send(self, kind: Kind, payload: bytes = b"") -> None:
        self._usb.write(_OUT, frames.encode(kind, 0, payload))

    def send_numbered(self, kind: Kind, payload: bytes) -> None:
        self._seq = (self._seq + 1) % 16
        self._usb.write(_OUT, frames.encode(kind, self._seq, payload))

    def await_kind(self, kind: Kind) -> None:
        """Passes over what an earlier capture had on its way."""
        deadline = monotonic() + self._timeout_s
        while frame := self._receive(deadline):
            if frame.kind == kind:
                return
        raise UsbError("the sensor did not answer")

    def data(self, timeout_s: float) -> bytes | None:
        """Returns the answer to the last numbered frame, or None if it has not come yet."""
        deadline = monotonic() + timeout_s
        while (frame := self._receive(deadline)) and frame.kind == Kind.KEEP_ALIVE:
            self.trace("< keep-alive")
            self.send(Kind.STILL_HERE)
        if not frame:
            return None
        if (frame.kind, frame.seq) != (Kind.DATA, self._seq) or not frame.payload:
            raise UsbError("the sensor sent a frame out of turn")
        return frame.payload

    def due_data(self) -> bytes:
        if (payload := self.data(self._timeout_s)) is None:
            raise UsbError("the sensor did not answer")
        return payload

    def _receive(self, deadline: float) -> Frame | None:
        if not (data := self._usb.read(_IN, _HEAD_SIZE, deadline - monotonic())):
            return None
        if len(data) == _HEAD_SIZE and frames.size(data) > _HEAD_SIZE:
            data += self._usb.read(_IN, _REST_SIZE, self._timeout_s) or b""
        return frames.decode(data)
