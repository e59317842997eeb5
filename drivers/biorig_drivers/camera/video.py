"""One opening of a camera, a stream or a recording. No message names it: it may hold a password."""

import os
from typing import Any

import cv2
from numpy.typing import NDArray

from biorig_drivers.camera.source import CameraError, Kind, Source

# The logs may show a stream's password. OpenCV reads the variables at its first opening, and its
# lock round FFmpeg would let one silent camera hold up the opening of all others.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
os.environ.setdefault("OPENCV_FFMPEG_IS_THREAD_SAFE", "1")

Frame = NDArray[Any]  # as it was read: pixels, or a JPEG file's bytes

_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_UNDECODED = -1
_CURES = {
    Kind.DEVICE: "run `biorig devices` to see whether it is attached, allowed and free",
    Kind.STREAM: "check its power, its network, and the address and password in source",
    Kind.RECORDING: "check that source names a video or an image",
}


class Video:
    def __init__(self, source: Source, size: tuple[int, int] | None, timeout_s: float) -> None:
        if source.kind is Kind.DEVICE:
            backend = cv2.CAP_ANY if isinstance(source.address, int) else cv2.CAP_V4L2
            self._capture = cv2.VideoCapture(source.address, backend)
            if size:
                self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
                self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        else:
            ms = max(1, round(1000 * timeout_s))  # they cannot be set later
            timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, ms, cv2.CAP_PROP_READ_TIMEOUT_MSEC, ms]
            self._capture = cv2.VideoCapture(source.address, cv2.CAP_FFMPEG, timeouts)
        if not self._capture.isOpened():
            raise CameraError(f"the camera did not open; {_CURES[source.kind]}")
        if source.kind is Kind.STREAM and self._capture.get(cv2.CAP_PROP_FRAME_COUNT) > 0:
            self.close()
            raise CameraError(
                "source is a recording, not a live stream; save it, and name the file"
            )
        # FFmpeg would decode half a JPEG without a word, so those are taken as they were sent.
        is_jpeg = self._capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"MJPG")
        self._is_raw = (
            is_jpeg
            and source.kind is not Kind.DEVICE
            and self._capture.set(cv2.CAP_PROP_FORMAT, _UNDECODED)
        )

    def read(self) -> Frame | None:
        """Returns a frame, or None at the end or at a time-out, which OpenCV does not survive."""
        has_frame, frame = self._capture.read()
        if not has_frame:
            return None
        if self._is_raw:
            data = frame.tobytes()
            if data.rfind(_END_OF_IMAGE) <= data.rfind(_START_OF_SCAN):
                raise _damaged()
        return frame

    def pixels(self, frame: Frame) -> Frame:
        pixels = cv2.imdecode(frame, cv2.IMREAD_COLOR) if self._is_raw else frame
        if pixels is None:
            raise _damaged()
        return pixels

    def close(self) -> None:
        self._capture.release()


def png(pixels: Frame) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()


def _damaged() -> CameraError:
    return CameraError("the camera sent a damaged frame; check its cable or network")
