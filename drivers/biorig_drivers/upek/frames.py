"""The "Ciao" framing."""

from binascii import crc_hqx
from enum import IntEnum
from typing import NamedTuple

from biorig_drivers.usb_bus import UsbError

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
