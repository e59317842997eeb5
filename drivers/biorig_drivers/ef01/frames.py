"""EF01 frames: EF 01, address, kind, length, payload, checksum. All big-endian."""

import struct
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from biorig_drivers.serial_port import LinkError

DEFAULT_ADDRESS = 0xFFFFFFFF
MAX_PAYLOAD = 256

_MAGIC = b"\xef\x01"
_HEADER = struct.Struct(">2sIBH")
_BOOT_MARKS = (b"\x55", b"\x00\x55")  # a power edge can put a zero in front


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
