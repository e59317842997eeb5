"""The sensor's commands, replies and failure codes."""

import struct
from enum import IntEnum
from typing import NamedTuple

from biorig_drivers.usb_bus import Model, UsbError

# Those that libfprint 1.94.5 drives with this protocol.
_PRODUCTS = "00BD 00C2 00DF 00F0 00F9 00FC 0100 0103 0104 0123 0126 0129 015F 0168"
MODELS = tuple(Model(0x06CB, int(product, 16)) for product in _PRODUCTS.split())

FINGER_EVENT, GENERAL_ERROR = 0x91, 0xC1
CAPTURED, PROGRESS = 0x60, 0x55

_REPLY_MARK = b"\x00\x00\xfe"
_VERSION = struct.Struct("<HIIBBBBBBBB6s")


class Command(NamedTuple):
    """The ids of a command, and of the replies that it may get."""

    name: str
    op: int
    success: int
    failure: int
    interim: tuple[int, ...] = ()  # the first says that the sensor waits for a finger


# There is none for erasing everything: the sensor may hold other people's templates.
INIT = Command("init", 0x11, 0x13, 0x12)
ENROL = Command("enrol", 0x51, 0x59, 0x58, (0x54, CAPTURED, PROGRESS, 0x56, 0x57))
VERIFY = Command("verify", 0x65, 0x68, 0x67, (0x66, CAPTURED))
DELETE = Command("delete", 0x81, 0x83, 0x82, (0x87,))
CANCEL = Command("cancel", 0x41, 0x42, 0x43)
POWER_DOWN = Command("power down", 0xA1, 0xA2, 0xA3)


class Code(IntEnum):
    NOT_INITIALISED = 101
    BUSY = 102
    DENIED = 103
    CORRUPT_MESSAGE = 110
    INVALID_PARAMETER = 111
    UNKNOWN_MESSAGE = 112
    TIMED_OUT = 113
    BAD_TOUCH = 213
    ENROLMENT_FAILED = 302
    ALREADY_ENROLLED = 303
    BAD_IMAGE = 304
    NO_MATCH = 404
    STORE_FULL = 501
    STORE_EMPTY = 502
    NO_SUCH_RECORD = 504
    SPOOF = 801


class Refused(Exception):
    """The sensor answered with a failure."""

    def __init__(self, code: int) -> None:
        words = next((known.name for known in Code if known == code), "an error")
        super().__init__(f"the sensor reported {words.lower().replace('_', ' ')} ({code})")
        self.code = code

    @property
    def is_unknown_user(self) -> bool:
        return self.code in (Code.STORE_EMPTY, Code.NO_SUCH_RECORD)


class Message(NamedTuple):
    seq: int  # of the command that it answers; 0 for an event
    id: int
    payload: bytes

    def number(self, size: int) -> int:
        if len(self.payload) != size:
            raise UsbError("the sensor sent a reply of the wrong length")
        return int.from_bytes(self.payload)


class Version(NamedTuple):
    firmware: str
    product: str
    serial: str


def encode(seq: int, command: Command, payload: bytes) -> bytes:
    return bytes([0xA7, 0xFE, seq, command.op, len(payload)]) + payload


def decode(data: bytes) -> Message:
    if len(data) < 6 or not data.startswith(_REPLY_MARK) or data[5] != len(data) - 6:
        raise UsbError("the sensor sent a corrupt or cut reply")
    return Message(data[3], data[4], data[6:])


def decode_version(data: bytes) -> Version:
    if len(data) < _VERSION.size or data[:2] != b"\0\0":
        raise UsbError("the sensor did not give its version")
    _, _, build, major, minor, _, product, _, _, _, patch, serial = _VERSION.unpack_from(data)
    return Version(f"{major}.{minor}.{patch} build {build}", f"{product:02X}", serial.hex())
