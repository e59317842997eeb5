"""Waking the sensor, waiting for a finger, and fetching the picture."""

import struct
from enum import IntEnum
from typing import NamedTuple

from biorig_drivers.upek.frames import Kind
from biorig_drivers.upek.link import Link
from biorig_drivers.usb_bus import Model, UsbError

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
        """Begins to wait for a finger.

        Returns False if one is there already; then call it again.
        """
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
