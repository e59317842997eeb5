"""Follows a video's container to its end, which shows a file that is cut short or overwritten.

No frame is decoded, so wrong bytes within the frames are not seen.
"""

import re
from collections.abc import Iterator
from typing import BinaryIO

from biorig.pixels import DAMAGED, Undecodable

SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".avi", ".webm", ".mkv"})

_SIGNATURES = re.compile(
    rb"""(?P<MOV>....ftypqt|\0...(?:moov|wide)|....mdat)
    | (?P<MP4>....ftyp)
    | (?P<AVI>RIFF....AVI\x20)
    | (?P<WebM>\x1a\x45\xdf\xa3.{0,48}?webm)
    | (?P<MKV>\x1a\x45\xdf\xa3)""",
    re.VERBOSE | re.DOTALL,
)
FORMATS = frozenset(_SIGNATURES.groupindex)

_NAME = re.compile(rb"[ -~\xa9]{4}")
_SEGMENT, _TRACKS, _CLUSTER = b"\x18\x53\x80\x67", b"\x16\x54\xae\x6b", b"\x1f\x43\xb6\x75"


def format_of(start: bytes) -> str | None:
    """Returns the container that a file's first bytes announce. HEIC and AVIF also have MP4's."""
    return found.lastgroup if (found := _SIGNATURES.match(start)) else None


def check(file: BinaryIO, form: str, size: int) -> None:
    """Raises Undecodable unless the file has a description of its tracks, and their frames."""
    if form == "AVI":
        parts, needed = _chunks(file, size), {b"hdrl", b"movi"}
    elif form in ("WebM", "MKV"):
        parts, needed = _elements(file, size), {_TRACKS, _CLUSTER}
    else:
        parts, needed = _boxes(file, size), {b"moov", b"mdat"}
    if not needed <= set(parts):
        raise Undecodable(DAMAGED)


def _boxes(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Yields the names of the outer boxes of MP4 or QuickTime. A phone may add its own trailer."""
    at = 0
    while at + 8 <= size and _NAME.fullmatch(name := (head := _read(file, at, 16))[4:8]):
        length = int.from_bytes(head[:4])
        length = {0: size - at, 1: int.from_bytes(head[8:])}.get(length, length)
        at += length
        if length < 8 or at > size:
            raise Undecodable(DAMAGED)
        yield name


def _chunks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Yields the names of the lists in each part of an AVI file."""
    at = 0
    while at + 12 <= size and _NAME.fullmatch(name := (head := _read(file, at, 12))[:4]):
        length = int.from_bytes(head[4:8], "little")
        if at + 8 + length > size:
            raise Undecodable(DAMAGED)
        at += 12 if name == b"RIFF" else 8 + length + length % 2
        yield head[8:] if name == b"LIST" else name


def _elements(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Yields the ids of Matroska's elements. A browser records some without their length."""
    at = 0
    while at < size:
        head = _read(file, at, 12)
        name = _number_in(head, 4)
        coded = _number_in(head[len(name) :], 8)
        unknown = (1 << 7 * len(coded)) - 1
        length = int.from_bytes(coded) & unknown
        at += len(name) + len(coded)
        if length != unknown:
            if at + length > size:
                raise Undecodable(DAMAGED)
            if name == _SEGMENT:
                size = at + length
            else:
                at += length
        yield name


def _number_in(data: bytes, longest: int) -> bytes:
    """Returns the number that data begin with. Its leading zeros tell its length."""
    length = 9 - data[0].bit_length() if data else 1
    if length > min(longest, len(data)):
        raise Undecodable(DAMAGED)
    return data[:length]


def _read(file: BinaryIO, at: int, count: int) -> bytes:
    file.seek(at)
    return file.read(count)
