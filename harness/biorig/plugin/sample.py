"""A captured sample with its media type, and its form in the vault."""

import re
from abc import ABC, abstractmethod
from asyncio import to_thread
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Thread
from typing import IO, TYPE_CHECKING, Any, BinaryIO, Protocol, Self

from biorig.pixels import Undecodable, decoded
from biorig.plugin.faults import BenchFault

if TYPE_CHECKING:
    from numpy.typing import NDArray

PNG = "image/png"
MAX_SAMPLE_BYTES = 1 << 30  # a larger one is not kept; its ATTEMPT is

# The types that a browser or a desktop only shows. Any other might run, as HTML and SVG do.
SUFFIXES = {
    PNG: ".png",
    "image/jpeg": ".jpg",
    "image/bmp": ".bmp",
    "image/webp": ".webp",
    "image/tiff": ".tiff",
    "image/jp2": ".jp2",
    "image/heic": ".heic",
    "image/x-wsq": ".wsq",
    "video/mp4": ".mp4",
    "video/webm": ".webm",
    "video/quicktime": ".mov",
    "video/x-matroska": ".mkv",
    "video/x-msvideo": ".avi",
    "audio/wav": ".wav",
}
OPAQUE = "application/octet-stream"

_MEDIA_TYPES = {suffix: media_type for media_type, suffix in SUFFIXES.items()}
_MEDIA_TYPES |= {".jpeg": "image/jpeg", ".tif": "image/tiff", ".heif": "image/heic"}
_MEDIA_TYPES |= {".m4v": "video/mp4"}
MEDIA_TYPE = r"[a-z0-9][a-z0-9.+_-]{0,126}/[a-z0-9][a-z0-9.+_-]{0,126}"
SIGNATURES = {PNG: b"\x89PNG", "image/jpeg": b"\xff\xd8\xff"}
_HEADER = b"\0biorig sample\0"


def _is_media_type(text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(MEDIA_TYPE, text))


class Typed:
    """What follows from a sample's media type."""

    __slots__ = ()
    media_type: str

    @property
    def suffix(self) -> str:
        """Its file's suffix, which is .bin for an unknown or active type."""
        return SUFFIXES.get(self.media_type, ".bin")

    @property
    def content_type(self) -> str:
        """The type to serve it under, which is never one that a browser would run."""
        return self.media_type if self.media_type in SUFFIXES else OPAQUE

    @property
    def is_video(self) -> bool:
        """Whether its type is that of a video."""
        return self.media_type.startswith("video/")


@dataclass(frozen=True, slots=True)
class Sample(Typed):
    """The content of a file that a sensor gave, such as `Sample(data, "image/png")`."""

    data: bytes = field(repr=False)
    media_type: str
    path: str | None = field(default=None, repr=False, compare=False)  # of its file, if it has one

    def __post_init__(self) -> None:
        if not (_is_media_type(self.media_type) and isinstance(self.data, bytes)):
            raise BenchFault('a Sample takes bytes, and a bare media type such as "image/png"')

    @classmethod
    def of_file(cls, path: Path, data: bytes) -> Self:
        """Returns a file's content, under the media type that its suffix stands for."""
        return cls(data, _MEDIA_TYPES.get(path.suffix.lower(), OPAQUE), str(path))

    @classmethod
    def of_pixels(cls, pixels: "NDArray[Any]") -> Self:
        """Returns rows of grey, or of BGR, as a PNG file."""
        import cv2

        return cls(cv2.imencode(".png", pixels)[1].tobytes(), PNG)

    def pixels(self, colour: bool | None = None) -> "NDArray[Any] | None":
        """Returns rows of BGR or of grey, by default as the file has them. None unless an image.

        They are upright, of 8 bits, and white where the file is transparent.
        """
        import numpy as np

        try:
            image = decoded(self.data)
        except Undecodable:
            return None
        if image.mode == "L" if colour is None else not colour:
            return np.array(image.convert("L"))
        return np.asarray(image.convert("RGB"))[..., ::-1].copy()

    @property
    def is_printable(self) -> bool:
        """Whether it is a PNG or a JPEG picture, by its type and by its first bytes."""
        return self.data.startswith(SIGNATURES.get(self.media_type, ()))

    def packed(self) -> bytes:
        """Returns the bytes to seal. A PNG file goes bare, as every release has stored it."""
        if self.media_type == PNG and not self.data.startswith(b"\0"):  # as each header does
            return self.data
        return b"%b%b\0%b" % (_HEADER, self.media_type.encode(), self.data)

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        """Returns the sample that `packed` gave those bytes for."""
        if not packed.startswith(_HEADER):
            return cls(packed, PNG)
        media_type, _, data = packed.removeprefix(_HEADER).partition(b"\0")
        return cls(data, media_type.decode())


class Seekable(Protocol):
    """What a large sample is read from."""

    def seek(self, offset: int, whence: int = ..., /) -> int: ...

    def read(self, size: int = ..., /) -> bytes: ...


class StreamedSample(ABC):
    """A sample that is read only once its ATTEMPT's result is on disk, and piece by piece."""

    def __init__(self, media_type: str) -> None:
        if not _is_media_type(media_type):
            raise BenchFault('a sample takes a bare media type, such as "video/mp4"')
        self.media_type = media_type

    @abstractmethod
    async def content(self) -> Seekable:
        """Returns its file. Unless it is local, it has the adapter's `timeout_s` to do so."""

    @abstractmethod
    def close(self) -> None:
        """Lets go of the file. It is called whether or not the sample was read."""

    def whole(self) -> Sample:
        """Returns it in memory, for a bench that cannot wait until the result is on disk."""
        raise BenchFault("this sample cannot be read before its result is stored")


class LocalSample(StreamedSample):
    """One that is on this computer already, so neither a time-out nor a pause can lose it."""

    @abstractmethod
    def opened(self) -> Seekable:
        """Returns its file, or raises BenchFault. It may block."""

    async def content(self) -> Seekable:
        return await to_thread(self.opened)

    def whole(self) -> Sample:
        """Returns it in memory, and closes it."""
        with closing(self):
            (file := self.opened()).seek(0)
            return Sample(file.read(), self.media_type)


class SampleFile(LocalSample):
    """A finished file, such as a video. By default its suffix gives its media type.

    It is opened at once, so the plug-in can delete it at once, and a kill leaves nothing behind.
    One that cannot be opened costs the ATTEMPT only its sample.
    """

    def __init__(self, path: str | Path, media_type: str | None = None) -> None:
        path = Path(path)
        super().__init__(media_type or _MEDIA_TYPES.get(path.suffix.lower(), OPAQUE))
        self._file: BinaryIO | None = None
        with suppress(OSError):
            self._file = path.open("rb") if path.is_file() else None  # a pipe would block

    def opened(self) -> Seekable:
        if not self._file:
            raise BenchFault("a sample's file could not be opened")
        return self._file

    def close(self) -> None:
        if self._file:
            close_soon(self._file)


def close_soon(file: IO[bytes]) -> None:
    """Closes a file on another thread, since freeing a large one that was deleted takes long."""

    def close() -> None:
        with suppress(OSError):  # as a full disk gives again for what it refused
            file.close()

    Thread(target=close, name="biorig-close").start()


def checked_sample(sample: object) -> Sample:
    """Returns a plug-in's sample in memory, or raises BenchFault if it is anything else."""
    if isinstance(sample, StreamedSample):
        return sample.whole()
    if not isinstance(sample, Sample):
        kind = type(sample).__name__
        raise BenchFault(f'a plug-in gave {kind} for a sample; give Sample(data, "image/png")')
    return sample
