"""Makes a sample anew from its pixels or its sound, in a format that browsers show.

A file's own type, metadata and encoder could tell how it was made, so none of them is passed on.
"""

import re
import wave
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from io import BufferedIOBase, BytesIO
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from biorig.plugin import Sample
from biorig.plugin.sample import Typed
from biorig.runner.kept_sample import KeptSample

if TYPE_CHECKING:
    import cv2
    from numpy.typing import NDArray

MAX_PICTURE_SIDE = 2_000  # pixels
MAX_VIDEO_SIDE = 640
MAX_VIDEO_S = 30
FRAMES_PER_S = 25

WEBM, WAV = "video/webm", "audio/wav"

# How MP4 and QuickTime, Matroska and WebM, and AVI begin.
_CONTAINERS = re.compile(rb"....ftyp|\x1a\x45\xdf\xa3|RIFF....AVI ", re.DOTALL)


class Medium(StrEnum):
    PICTURE = "picture"
    VIDEO = "video"
    SOUND = "sound"


def medium_of(sample: Typed) -> Medium:
    """Returns what a sample is shown as. One of an unknown type is tried as a picture."""
    media = {"video": Medium.VIDEO, "audio": Medium.SOUND}
    return media.get(sample.media_type.partition("/")[0], Medium.PICTURE)


def bare(sample: Sample | KeptSample) -> Sample | None:
    """Returns a sample as PNG, WebM or WAV, or None if it cannot be decoded."""
    import cv2

    with suppress(cv2.error, wave.Error, EOFError):
        if (medium := medium_of(sample)) is Medium.VIDEO:
            return _video(BytesIO(sample.data) if isinstance(sample, Sample) else sample.opened())
        whole = sample if isinstance(sample, Sample) else sample.whole()
        return _picture(whole) if medium is Medium.PICTURE else _sound(whole)
    return None


def _picture(sample: Sample) -> Sample | None:
    pixels = sample.pixels()
    return None if pixels is None else Sample.of_pixels(_within(pixels, MAX_PICTURE_SIDE))


def _sound(sample: Sample) -> Sample:
    file = BytesIO()
    with wave.open(BytesIO(sample.data)) as source, wave.open(file, "wb") as target:
        target.setparams(source.getparams())
        target.writeframes(source.readframes(source.getnframes()))
    return Sample(file.getvalue(), WAV)


class _Source(BufferedIOBase):
    """A file for FFmpeg, through which no error may pass. It keeps that for afterwards."""

    def __init__(self, file: BinaryIO) -> None:
        self.failure: Exception | None = None
        self._file = file

    def read(self, size: int | None = -1) -> bytes:
        try:
            return self._file.read(size or 0)
        except Exception as failure:
            self.failure = failure
            return b""

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except Exception:
            return -1


def _video(file: BinaryIO) -> Sample | None:
    import cv2

    # FFmpeg goes by the content, and would follow a playlist to other files and hosts.
    if not _CONTAINERS.match(file.read(12)):
        return None
    file.seek(0)
    source = _Source(file)
    video = cv2.VideoCapture(cast("cv2.IStreamReader", source), cv2.CAP_FFMPEG, [])
    try:
        shown = _as_webm(_frames(video))
    finally:
        video.release()
    if source.failure:  # or a part would be shown as if it were all
        raise source.failure
    return shown


def _as_webm(frames: Iterator["NDArray[Any]"]) -> Sample | None:
    import cv2

    if (first := next(frames, None)) is None:
        return None
    codec, size = cv2.VideoWriter.fourcc(*"VP80"), (first.shape[1], first.shape[0])
    with TemporaryDirectory(prefix="biorig-") as folder:  # OpenCV writes only by name
        target = Path(folder, "bare.webm")
        writer = cv2.VideoWriter(str(target), cv2.CAP_FFMPEG, codec, FRAMES_PER_S, size)
        if not writer.isOpened():
            return None
        with target.open("rb") as written:
            with suppress(PermissionError):  # on Windows
                target.unlink()  # so that a kill leaves no file for an erasure to miss
            for frame in islice(chain([first], frames), MAX_VIDEO_S * FRAMES_PER_S):
                writer.write(frame)
            writer.release()
            return Sample(written.read(), WEBM)


def _frames(video: "cv2.VideoCapture") -> Iterator["NDArray[Any]"]:
    """Yields a video's frames at FRAMES_PER_S, whatever its own rate."""
    import cv2

    count = 0
    while (read := video.read())[0]:
        while count <= video.get(cv2.CAP_PROP_POS_MSEC) * FRAMES_PER_S / 1000:
            count += 1
            yield _within(read[1], MAX_VIDEO_SIDE)


def _within(pixels: "NDArray[Any]", side: int) -> "NDArray[Any]":
    import cv2

    if (scale := side / max(pixels.shape[:2])) >= 1:
        return pixels
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
