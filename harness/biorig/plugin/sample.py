"""A captured sample with its media type, and its form in the vault."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from biorig.pixels import Undecodable, decoded
from biorig.plugin.faults import BenchFault

if TYPE_CHECKING:
    from numpy.typing import NDArray

PNG = "image/png"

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
_MEDIA_TYPE = re.compile(r"[a-z0-9][a-z0-9.+_-]{0,126}/[a-z0-9][a-z0-9.+_-]{0,126}")
SIGNATURES = {PNG: b"\x89PNG", "image/jpeg": b"\xff\xd8\xff"}
_HEADER = b"\0biorig sample\0"


@dataclass(frozen=True, slots=True)
class Sample:
    """The content of a file that a sensor gave, such as `Sample(data, "image/png")`."""

    data: bytes = field(repr=False)
    media_type: str
    path: str | None = field(default=None, repr=False, compare=False)  # of its file, if it has one

    def __post_init__(self) -> None:
        is_named = isinstance(self.media_type, str) and _MEDIA_TYPE.fullmatch(self.media_type)
        if not (is_named and isinstance(self.data, bytes)):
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

    @property
    def is_printable(self) -> bool:
        """Whether it is a PNG or a JPEG picture, by its type and by its first bytes."""
        return self.data.startswith(SIGNATURES.get(self.media_type, ()))

    def packed(self) -> bytes:
        """Returns the bytes to seal. A PNG file goes bare, as every release has stored it."""
        if self.media_type == PNG and not self.data.startswith(_HEADER):
            return self.data
        return b"%b%b\0%b" % (_HEADER, self.media_type.encode(), self.data)

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        """Returns the sample that `packed` gave those bytes for."""
        if not packed.startswith(_HEADER):
            return cls(packed, PNG)
        media_type, _, data = packed.removeprefix(_HEADER).partition(b"\0")
        return cls(data, media_type.decode())


def checked_sample(sample: object) -> Sample:
    """Returns a plug-in's sample, or raises BenchFault if it is anything else."""
    if not isinstance(sample, Sample):
        kind = type(sample).__name__
        raise BenchFault(f'a plug-in gave {kind} for a sample; give Sample(data, "image/png")')
    return sample
