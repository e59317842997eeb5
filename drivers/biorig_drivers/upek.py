"""UPEK TouchChip image sensors over USB: the "Ciao" frames, and taking a picture."""

import struct
from binascii import crc_hqx
from collections.abc import Callable
from enum import IntEnum
from time import monotonic
from typing import NamedTuple

from biorig_drivers.usb_bus import Model, UsbDevice, UsbError

_MARK = b"Ciao"
_HEADER, _CRC = 7, 2


class Kind(IntEnum):
    DATA = 0x00  # the only kind whose answer bears the same number
    ENDED = 0x01
    HELLO = 0x03
    CONFIGURE = 0x04
    CONFIGURED = 0x05
    END = 0x07
    KEEP_ALIVE = 0x08
    STILL_HERE = 0x09


class Frame(NamedTuple):
    kind: int
    seq: int
    payload: bytes


def encode(kind: Kind, seq: int, payload: bytes) -> bytes:
    body = bytes([kind]) + (seq << 12 | len(payload)).to_bytes(2) + payload
    return _MARK + body + crc_hqx(body, 0).to_bytes(_CRC, "little")


def size(head: bytes) -> int:
    """Returns the size of the whole frame that begins so."""
    if len(head) < _HEADER or not head.startswith(_MARK):
        raise UsbError("the sensor sent something that is no frame")
    return _HEADER + (int.from_bytes(head[5:7]) & 0xFFF) + _CRC


def decode(data: bytes) -> Frame:
    """Returns the frame at the start of the data. Whatever follows it is padding."""
    end = size(data)
    if len(data) < end:
        raise UsbError("the sensor sent a cut frame")
    if crc_hqx(data[4 : end - _CRC], 0) != int.from_bytes(data[end - _CRC : end], "little"):
        raise UsbError("the sensor sent a corrupt frame")
    return Frame(data[4], data[5] >> 4, data[_HEADER : end - _CRC])


_OUT, _IN = 0x02, 0x81
_HEAD_SIZE, _REST_SIZE = 64, 1988


class Link:
    """Frames out and in. The sensor sends one, and waits for the host's answer."""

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
        self._usb.write(_OUT, encode(kind, 0, payload))

    def send_numbered(self, kind: Kind, payload: bytes) -> None:
        self._seq = (self._seq + 1) % 16
        self._usb.write(_OUT, encode(kind, self._seq, payload))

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
        if len(data) == _HEAD_SIZE and size(data) > _HEAD_SIZE:
            data += self._usb.read(_IN, _REST_SIZE, self._timeout_s) or b""
        return decode(data)


MODELS = Model(0x147E, 0x2016, 2), Model(0x147E, 0x2020, 1)

_FIRST_STATUS_S = 1.0  # the recorded sensor took 34 ms
_STATUS, _FIRST_BLOCK, _MIDDLE_BLOCK, _LAST_BLOCK = 0x28, 0x2C, 0x24, 0x20
_INFO = struct.Struct("<42xBHH")

_CONFIGURATIONS = [bytes.fromhex(f"0100{word}000000000101000000") for word in ("4600", "bc02")]
_GET_INFO = bytes.fromhex("28040000000604")
_CAPTURE = bytes.fromhex("280b0000000e02feffffff02")
_GO_ON, _NEXT_BLOCK = bytes.fromhex("2805000000003001"), b"\x30"


class Status(IntEnum):
    PRESENT = 0x00
    GONE = 0x01
    WAITING = 0x0C
    HOLD = 0x13


_BAD_SCANS = {0x1D: "the finger moved sideways", 0x1E: "the swipe was too short"}


class Info(NamedTuple):
    is_swipe: bool
    width: int  # of its pictures
    height: int


class Picture(NamedTuple):
    width: int
    height: int
    pixels: bytes  # rows of 8-bit grey


class BadScan(NamedTuple):
    reason: str


class Sensor:
    """One sensor. All of its calls block."""

    info: Info

    def __init__(self, link: Link) -> None:
        self._link = link
        self._is_awake = self._is_capturing = False

    def wake(self) -> Info:
        link = self._link
        self.rest()
        link.trace("> wake")
        self._configure(_CONFIGURATIONS[0])
        link.send(Kind.END, b"\x01")
        link.await_kind(Kind.ENDED)
        self._configure(_CONFIGURATIONS[1])
        link.send_numbered(Kind.DATA, _GET_INFO)
        flags, width, height = _INFO.unpack_from(link.due_data().ljust(_INFO.size, b"\0"))
        # In this mode it sends three quarters of its rows and columns.
        self.info = Info(bool(flags & 0x80), width * 3 // 4, height * 3 // 4)
        if not (self.info.width and self.info.height):
            raise UsbError("the sensor did not give its size")
        self._is_awake = True
        return self.info

    def rest(self) -> None:
        if self._is_awake:
            self._is_awake = self._is_capturing = False
            self._link.trace("> end")
            self._link.send_numbered(Kind.END, b"\x01")
            self._link.await_kind(Kind.ENDED)

    def begin_capture(self) -> bool:
        """Begins to wait for a finger. Returns False if one is there; then call it again."""
        link = self._link
        if self._is_capturing or not self._is_awake:
            self.wake()
        self._is_capturing = True
        link.trace("> capture")
        link.send_numbered(Kind.DATA, _CAPTURE + bytes([not self.info.is_swipe, 2]))
        first = link.data(_FIRST_STATUS_S)
        return first is None or (first[0] == _STATUS and self._status(first) == Status.WAITING)

    def poll(self, timeout_s: float) -> Picture | BadScan | None:
        payload = self._link.data(timeout_s)
        while payload and payload[0] == _STATUS:
            status = self._status(payload)
            if status not in list(Status):
                self.rest()
                return BadScan(_BAD_SCANS.get(status, f"the sensor gave up ({status:02X})"))
            is_due = status == Status.PRESENT and not self.info.is_swipe  # it waits for nobody
            payload = self._link.due_data() if is_due else None
        if not payload:
            return None
        picture = self._picture(payload)
        self.rest()
        return picture

    def _configure(self, configuration: bytes) -> None:
        self._link.knock()
        self._link.send(Kind.CONFIGURE, configuration)
        self._link.await_kind(Kind.CONFIGURED)

    def _status(self, payload: bytes) -> int:
        if len(payload) < 12:
            raise UsbError("the sensor sent a status of the wrong length")
        self._link.trace(f"< status {payload[11]:02X}")
        self._link.send_numbered(Kind.DATA, _GO_ON)
        return payload[11]

    def _picture(self, block: bytes) -> Picture:
        _, width, height = self.info
        count = width * height
        if block[0] != _FIRST_BLOCK or int.from_bytes(block[7:11], "little") != count:
            raise UsbError("the sensor's picture does not begin as its size demands")
        pixels = bytearray(block[11:])
        while len(pixels) <= count:
            self._link.trace("< block")
            self._link.send_numbered(Kind.DATA, _NEXT_BLOCK)
            block = self._link.due_data()
            if block[0] == _LAST_BLOCK and len(pixels) + len(block[1:-4]) == count:
                self._link.trace(f"< last block of {count} pixels")
                return Picture(width, height, bytes(pixels + block[1:-4]))
            if block[0] != _MIDDLE_BLOCK or len(block) == 1:
                break
            pixels += block[1:]
        raise UsbError("the sensor's picture has more or fewer pixels than it announced")
