"""The sensor's side of the protocol, written apart from the driver's as a check on it."""

import errno
import struct
from binascii import crc_hqx
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from biorig.plugin import Cue
from biorig_simulators.base import Touch
from biorig_simulators.pictures import ImagerSimulator, PictureOptions
from biorig_simulators.usb_bus import BULK, INTERRUPT, PACKET
from biorig_simulators.usb_simulator import UsbSimulator, UsbSimulatorOptions

_BLOCK = 2042  # bytes after a block's mark


def frame(kind: int, seq: int, payload: bytes = b"") -> bytes:
    body = bytes([kind, seq * 16 + len(payload) // 256, len(payload) % 256]) + payload
    return b"Ciao" + body + struct.pack("<H", crc_hqx(body, 0))


def _status(code: int) -> bytes:
    return b"\x28\x11\0\0\0\0\x20\x01\0\0\0" + bytes([code]) + bytes(8)


class UpekFirmware:
    usb_id = 0x147E, 0x2016, 2
    endpoints: tuple[tuple[int, int], ...] = (0x81, BULK), (0x02, BULK), (0x83, INTERRUPT)

    def __init__(self, width: int, height: int, is_swipe: bool) -> None:
        self.outbox: deque[bytes] = deque()
        sensor = struct.pack("<BHH8x", 0x80 * is_swipe, width * 4 // 3, height * 4 // 3)
        self._info = b"\x28\x34".ljust(42, b"\0") + sensor
        self._is_touched = False
        self._pixels: bytes | None = None
        self._sent: deque[bytes] = deque(maxlen=2)
        self.boot()

    def boot(self) -> None:
        self._capture: Iterator[bytes | None] | None = None
        self._owed: int | None = None  # the number of the host's frame that awaits an answer
        self._next_seq = 0

    def control(self, request: tuple[int, ...], data: bytes) -> None:
        if request != (0x40, 0x0C, 0x0100, 0x0400):
            raise OSError(errno.EPIPE, "")
        self.boot()
        self._say(3, 0, b"\x01\0\0\0\xc0")

    def interrupt(self) -> None:
        return None

    def write(self, data: bytes) -> None:
        kind, seq, payload = data[4], data[5] // 16, data[7:-2]
        if data != frame(kind, seq, payload):
            return
        if kind == 4:
            self._say(5, 0, b"\x01")
        elif kind == 7:
            self.boot()
            self._say(1, 0)
        elif kind == 0 and seq == self._next_seq:
            self._next_seq = (seq + 1) % 16
            if payload[5:6] == b"\x06":
                self._say(0, seq, self._info)
                return
            if payload[5:6] == b"\x0e":
                self._capture = self._captured()
            self._owed = seq
            if not self._go_on():
                self._say(8, 0)

    def stale(self, reply: bytes) -> list[bytes]:
        return [next(old for old in self._sent if old != reply), reply]

    def put_down(self, pixels: bytes | None) -> None:
        """Puts a finger on the sensor. Without pixels, it is a swipe that was too short."""
        self._is_touched, self._pixels = True, pixels
        self._go_on()

    def take_off(self) -> None:
        self._is_touched = False

    def _go_on(self) -> bool:
        if self._owed is None or not self._capture or not (payload := next(self._capture, None)):
            return False
        self._say(0, self._owed, payload)
        self._owed = None
        return True

    def _captured(self) -> Iterator[bytes | None]:
        """Yields each payload in turn, and None while there is nothing to say."""
        if not self._is_touched:
            yield _status(0x0C)
        while not self._is_touched:
            yield None
        pixels = self._pixels
        yield _status(0x13)
        yield _status(0x00)
        if pixels is None:
            yield _status(0x1E)
            return
        mark, rest = b"\x2c", struct.pack("<IHI", len(pixels) + 12, 0x120E, len(pixels)) + pixels
        while len(rest) > _BLOCK - 4:
            yield mark + rest[:_BLOCK]
            mark, rest = b"\x24", rest[_BLOCK:]
        yield b"\x20" + rest + bytes(4)

    def _say(self, kind: int, seq: int, payload: bytes = b"") -> None:
        self._sent.append(frame(kind, seq, payload).ljust(PACKET, b"\0"))
        self.outbox.append(self._sent[-1])


# The sensor reports four thirds of each.
_Side = Annotated[int, Field(ge=96, le=1500, multiple_of=3)]


class UpekSimulatorOptions(PictureOptions, UsbSimulatorOptions):
    width: _Side = 192
    height: _Side = 270
    swipe: bool = False


class UpekSimulator(UsbSimulator[UpekSimulatorOptions], ImagerSimulator[UpekSimulatorOptions]):
    schema = UpekSimulatorOptions
    replies = range(4, 9)  # the first blocks, after a keep-alive and two statuses

    def make_firmware(self, memory: Path | None) -> UpekFirmware:
        self.firmware = UpekFirmware(self.options.width, self.options.height, self.options.swipe)
        return self.firmware

    def put_down(self, cue: Cue, touch: Touch) -> None:
        options = self.options
        if options.swipe and not touch.sample:
            self.firmware.put_down(None)
        else:
            picture = self.picture(cue, touch.sample, options.width, options.height)
            self.firmware.put_down(picture.tobytes())
