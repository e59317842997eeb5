"""Where pictures come from. It is apart from the feed, so that naming one loads no OpenCV."""

import os
import zlib
from enum import StrEnum
from typing import NamedTuple, Self
from urllib.parse import urlsplit

SCHEMES = ("http", "https", "rtsp", "rtsps")


class CameraError(Exception):
    """The camera, or the way to it, has failed."""


class Kind(StrEnum):
    DEVICE = "device"
    STREAM = "stream"
    RECORDING = "recording"


class Source(NamedTuple):
    kind: Kind
    address: int | str
    name: str  # one for all ways to write the address, and without its secrets

    @classmethod
    def of(cls, given: int | str) -> Self:
        """Reads a camera's number, a URL or a path. Raises ValueError, with the cure."""
        if isinstance(given, int) or given.isdecimal():
            return cls(Kind.DEVICE, int(given), f"/dev/video{int(given)}")
        if "://" not in given:
            kind = Kind.DEVICE if given.startswith(("/dev/video", "/dev/v4l/")) else Kind.RECORDING
            return cls(kind, given, os.path.realpath(given))
        try:
            url = urlsplit(given)
            host = f"{url.hostname}:{url.port}" if url.port else url.hostname
        except ValueError:  # whose text may quote the password
            host = None
        if not host or url.scheme not in SCHEMES:
            raise ValueError(
                f"should be a URL that begins with one of {', '.join(SCHEMES)}; "
                "in a password, write / as %2F, ? as %3F and # as %23"
            )
        stream = zlib.crc32(f"{url.path}?{url.query}".encode()) >> 16  # these hold passwords too
        address = url.scheme + given[len(url.scheme) :]  # FFmpeg knows it in lower case only
        return cls(Kind.STREAM, address, f"{host} (stream {stream:04x})")
