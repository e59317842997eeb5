"""EF01 commands and replies in frames: EF 01, address, kind, length, payload, checksum."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from time import monotonic
from typing import NamedTuple

from biorig_drivers.serial_port import LinkError, SerialPort

DEFAULT_ADDRESS = 0xFFFFFFFF
MAX_PAYLOAD = 256

_MAGIC = b"\xef\x01"
_HEADER = struct.Struct(">2sIBH")
_BOOT_MARKS = (b"\x55", b"\x00\x55")  # a power edge can put a zero in front

MAX_TRANSFER_BYTES = 1 << 18  # several times the largest image


class Op(IntEnum):
    CAPTURE = 0x01
    EXTRACT = 0x02
    COMPARE = 0x03
    SEARCH = 0x04
    MERGE = 0x05
    STORE = 0x06
    LOAD = 0x07
    TEMPLATE_TO_HOST = 0x08
    IMAGE_TO_HOST = 0x0A
    DELETE = 0x0C
    SET_PARAMETER = 0x0E
    READ_PARAMETERS = 0x0F
    VERIFY_PASSWORD = 0x13
    OCCUPANCY = 0x1F
    PRODUCT_INFO = 0x3C


class Code(IntEnum):
    OK = 0x00
    BAD_PACKET = 0x01
    NO_FINGER = 0x02
    CAPTURE_FAILED = 0x03
    FINGER_TOO_DRY = 0x04
    FINGER_TOO_WET = 0x05
    NOISY_IMAGE = 0x06
    TOO_FEW_FEATURES = 0x07
    NO_MATCH = 0x08
    NOT_FOUND = 0x09
    MERGE_FAILED = 0x0A
    SLOT_OUT_OF_RANGE = 0x0B
    SLOT_UNREADABLE = 0x0C
    TEMPLATE_UPLOAD_FAILED = 0x0D
    IMAGE_UPLOAD_FAILED = 0x0F
    DELETE_FAILED = 0x10
    WRONG_PASSWORD = 0x13
    NO_IMAGE_HELD = 0x15
    RESIDUAL_FINGER = 0x17
    FLASH_ERROR = 0x18
    UNDEFINED_ERROR = 0x19
    BAD_REGISTER = 0x1A
    BAD_REGISTER_VALUE = 0x1B
    LIBRARY_FULL = 0x1F
    PASSWORD_NEEDED = 0x21
    TEMPLATE_EMPTY = 0x22
    LIBRARY_EMPTY = 0x24
    TIMED_OUT = 0x26
    DUPLICATE_FINGER = 0x27
    SENSOR_FAULT = 0x29
    UNSUPPORTED = 0xFC
    HARDWARE_FAULT = 0xFD
    EXECUTION_FAILED = 0xFE


def in_words(code: int) -> str:
    known = code in Code.__members__.values()
    return Code(code).name.lower().replace("_", " ") if known else f"code {code:02X}"


class Kind(IntEnum):
    COMMAND = 0x01
    DATA = 0x02
    ACK = 0x07
    LAST_DATA = 0x08


class Frame(NamedTuple):
    kind: int
    payload: bytes


class Silence(LinkError):
    """Nothing came in time."""


class Restarted(LinkError):
    """The module sent its power-up mark, so its buffers are empty."""


def refuse_boot_mark(data: bytes) -> None:
    if data in _BOOT_MARKS:
        raise Restarted("the module restarted")


def encode(frame: Frame, address: int = DEFAULT_ADDRESS) -> bytes:
    summed = _HEADER.pack(_MAGIC, address, frame.kind, len(frame.payload) + 2) + frame.payload
    return summed + _checksum(summed)


def decode(read: Callable[[int], bytes], address: int = DEFAULT_ADDRESS) -> Frame:
    """Reads exactly one frame. `read` gives fewer bytes than asked for when time is up.

    It never hunts for the next EF 01, which may as well lie inside an image or an old reply.
    """
    header = read(_HEADER.size)
    if not header:
        raise Silence("the module did not answer")
    refuse_boot_mark(header)
    if not _MAGIC.startswith(header[:2]):
        raise LinkError("bytes that are no frame came from the module")
    if len(header) < _HEADER.size:
        raise LinkError("a frame broke off")
    _, sender, kind, length = _HEADER.unpack(header)
    if sender != address or not 2 < length <= MAX_PAYLOAD + 2:
        raise LinkError("a frame had a corrupt header")
    rest = read(length)
    if len(rest) < length:
        raise LinkError("a frame broke off")
    if _checksum(header + rest[:-2]) != rest[-2:]:
        raise LinkError("a frame had a wrong checksum")
    return Frame(kind, rest[:-2])


def _checksum(frame: bytes) -> bytes:
    return (sum(frame[6:]) & 0xFFFF).to_bytes(2)


# Only these have their bytes traced, which are buffers, slots and scores. Others hold the password.
_TRACED_IN_FULL = {Op.EXTRACT, Op.COMPARE, Op.SEARCH, Op.STORE, Op.LOAD, Op.DELETE}


class Refused(Exception):
    """The module understood a command, and answered that it failed."""

    def __init__(self, op: Op, code: int, results: bytes) -> None:
        super().__init__(f"{op.name.lower().replace('_', ' ')}: {in_words(code)}")
        self.code = code
        self.results = results


class OutOfStep(LinkError):
    """Something came that is not the reply to the last command."""


class Link:
    """Sends one command at a time, and reads its reply.

    Frames carry no sequence number, so a late reply looks like the next one. Hence nothing may be
    waiting when a command goes out, each reply must have its command's shape, and after any doubt
    the link refuses to go on until it is reset.
    """

    def __init__(
        self, port: SerialPort, address: int, timeout_s: float, trace: Callable[[str], None]
    ) -> None:
        self.port = port
        self.timeout_s = timeout_s
        self._address = address
        self._trace = trace
        self._in_step = False

    def reset(self, deadline: float) -> None:
        self.port.drain(deadline)
        self._in_step = True

    def command(self, op: Op, arguments: bytes = b"", results: int | None = 0) -> bytes:
        """Returns what follows the OK code: `results` bytes of it, or any number for None."""
        sent = _traced(op, op.name, arguments)
        with self._exchange(sent):
            if unread := self.port.unread():
                refuse_boot_mark(unread)
                raise OutOfStep("the module sent something that was not asked for")
            self.port.write(encode(Frame(Kind.COMMAND, bytes([op]) + arguments), self._address))
            kind, payload = self._receive()
            code, rest = payload[0], payload[1:]
            # A failure may come without its results.
            fits = results in (None, len(rest)) or (code != Code.OK and not rest)
            if kind != Kind.ACK or not fits:
                raise OutOfStep("a frame came that is not the reply to the command")
        self._trace(f"{sent} -> {_traced(op, in_words(code), rest)}")
        if code != Code.OK:
            raise Refused(op, code, rest)
        return rest

    def transfer(self) -> bytes:
        """Returns the data frames that follow an ack, joined."""
        data = bytearray()
        with self._exchange("data"):
            while len(data) < MAX_TRANSFER_BYTES:
                kind, payload = self._receive()
                if kind not in (Kind.DATA, Kind.LAST_DATA):
                    break
                data += payload
                if kind == Kind.LAST_DATA:
                    self._trace(f"data -> {len(data)} bytes")
                    return bytes(data)
            raise OutOfStep("a transfer did not end with its last frame")

    def _receive(self) -> Frame:
        deadline = monotonic() + self.timeout_s
        return decode(lambda size: self.port.read(size, deadline), self._address)

    @contextmanager
    def _exchange(self, name: str) -> Iterator[None]:
        if not self._in_step:
            raise LinkError("an earlier exchange with the module failed")
        self._in_step = False
        try:
            yield
        except LinkError as error:
            self._trace(f"{name} -> {error}")
            raise
        self._in_step = True


def _traced(op: Op, words: str, data: bytes) -> str:
    return f"{words} {data.hex()}" if data and op in _TRACED_IN_FULL else words
