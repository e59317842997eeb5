"""Reads every file of a corpus once, for its digest and to find damage."""

import os
import re
import struct
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import file_digest, sha256
from typing import NamedTuple
from zlib import crc32

from biorig import pixels
from biorig.files import corpus_videos
from biorig.files.formats.text import MIB
from biorig.pixels import Undecodable

MAX_BYTES = 64 * MIB
MAX_VIDEO_BYTES = 1024 * MIB

# Threads take longer over a smaller file than one does alone, since they wait for each other.
_SMALL_BYTES = 64 << 10
_AT_ONCE = 256  # files; a program that is stopped waits for these

_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_NUMBER = struct.Struct(">I").unpack_from
_SIZE = struct.Struct(">II").unpack_from
_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7]")  # that ends a JPEG's scan


class Content(NamedTuple):
    """What one file was found to hold."""

    digest: bytes = b""
    size: int = 0
    stamp: int = 0
    form: str | None = None  # of a whole picture or video
    flaw: str | None = None  # why it is neither, such as "empty"

    @property
    def is_lost(self) -> bool:
        """Whether it is of no use to any matcher, whatever kind of file it should be."""
        return not self.digest or self.flaw == pixels.TOO_LARGE


def stamp_of(status: os.stat_result) -> int:
    """Returns a number that changes when a file is written, even if its old content is put back."""
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def read_contents(files: Sequence[str], for_pixels: bool) -> list[Content]:
    """Returns what each file holds. `for_pixels` decodes each picture as a matcher will get it."""
    reader = _Reader(for_pixels)
    contents: list[Content] = []
    with ThreadPoolExecutor(os.cpu_count(), "biorig-corpus") as pool:
        for start in range(0, len(files), _AT_ONCE):
            some = files[start : start + _AT_ONCE]
            contents.append(first := reader.read(some[0]))
            is_quick = first.size <= _SMALL_BYTES and not for_pixels
            contents += (map if is_quick else pool.map)(reader.read, some[1:])
    return contents


class _Reader:
    def __init__(self, for_pixels: bool) -> None:
        self._for_pixels = for_pixels
        self._sound_headers: set[int] = set()  # of JPEG files

    def read(self, file: str) -> Content:
        try:  # by descriptor, as `open` would take as long again as all the rest
            descriptor = os.open(file, _READ)
            try:
                status = os.fstat(descriptor)
                size = status.st_size
                data = os.read(descriptor, size if size <= MIB else pixels.SIGNATURE_BYTES)
                video = None if self._for_pixels else _video_in(data)
                if size > (most := MAX_VIDEO_BYTES if video else MAX_BYTES):
                    return Content(flaw=f"larger than the limit of {most // MIB:,} MiB")
                if video:
                    return _of_video(descriptor, video, status)
                while len(data) < size and (more := os.read(descriptor, size - len(data))):
                    data += more
            finally:
                os.close(descriptor)
        except OSError as error:
            return Content(flaw=f"unreadable ({error.strerror})")
        if not data:
            return Content(flaw="empty")
        try:
            form, flaw = self._format_of(data), None
        except Undecodable as error:
            form, flaw = None, str(error)
        return Content(sha256(data).digest(), size, stamp_of(status), form, flaw)

    def _format_of(self, data: bytes) -> str:
        """Returns a picture's format. Raises Undecodable unless it is whole."""
        if not (form := pixels.format_of(data)):
            raise Undecodable(pixels.NO_PICTURE)
        if form == "PNG":  # even if it is then decoded, since Pillow overlooks a wrong CRC
            _check_png(data)
        if self._for_pixels:
            pixels.decoded(data)
        elif form == "JPEG":
            self._check_jpeg(data)
        elif form != "PNG":
            _check_by_decoding(data)
        return form

    def _check_jpeg(self, data: bytes) -> None:
        """Decodes one file for each header. A scan that reaches its end always decodes under it."""
        scan = data.rfind(b"\xff\xda")
        scan += 2 + int.from_bytes(data[scan + 2 : scan + 4])
        header, end = hash(data[:scan]), _MARKER.search(data, scan)
        if not (header in self._sound_headers and end and end[0] == b"\xff\xd9"):
            _check_by_decoding(data)
            self._sound_headers.add(header)


def _video_in(start: bytes) -> str | None:
    return None if pixels.format_of(start) else corpus_videos.format_of(start)


def _of_video(descriptor: int, form: str, status: os.stat_result) -> Content:
    """Reads a video as a stream, so that it is never in memory."""
    with open(descriptor, "rb", closefd=False) as file:
        file.seek(0)
        content = Content(file_digest(file, "sha256").digest(), status.st_size, stamp_of(status))
        try:
            corpus_videos.check(file, form, status.st_size)
        except Undecodable as error:
            return content._replace(flaw=str(error))
    return content._replace(form=form)


def _check_png(data: bytes) -> None:
    """Follows a PNG file's chunks to the last, each with its CRC. That needs no decoding."""
    try:
        width, height = _SIZE(data, 16)
        if data[4:16] != b"\r\n\x1a\n\0\0\0\rIHDR" or b"IDAT" not in data:
            raise Undecodable(pixels.DAMAGED)
        at = 8
        while not data.startswith(b"\0\0\0\0IEND\xaeB`\x82", at):
            end = at + 8 + _NUMBER(data, at)[0]
            if _NUMBER(data, end)[0] != crc32(data[at + 4 : end]):
                raise Undecodable(pixels.DAMAGED)
            if width * height > pixels.MAX_PIXELS:  # as a sound header says
                raise Undecodable(pixels.TOO_LARGE)
            at = end + 4
    except struct.error:
        raise Undecodable(pixels.DAMAGED) from None


def _check_by_decoding(data: bytes) -> None:
    with pixels.opened(data) as image:
        if image.format in ("JPEG", "MPO"):
            image.draft("L", (1, 1))  # at an eighth of its size, from all of its bytes
        image.load()
