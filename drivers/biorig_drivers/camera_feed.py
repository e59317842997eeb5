"""Reads a camera, a stream or a recording. No message names it, since it may hold a password."""

import os
from collections.abc import Callable
from threading import Condition, Thread
from time import monotonic
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from biorig_drivers.camera_source import CameraError, Kind, Source

# The logs may show a stream's password. OpenCV reads the variables at its first opening, and its
# lock round FFmpeg would let one silent camera hold up the opening of all others.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
os.environ.setdefault("OPENCV_FFMPEG_IS_THREAD_SAFE", "1")
os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # or a vendor's code warns of that at each clip

Frame = NDArray[Any]  # as it was read: pixels, or a JPEG file's bytes

MAX_CLIP_BYTES = 2**30  # of pixels, which are held until the clip's rate is known
MAX_GAP_S = 1  # between two frames of a clip

_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_UNDECODED = -1
_CURES = {
    Kind.DEVICE: "run `biorig devices` to see whether it is attached, allowed and free",
    Kind.STREAM: "check its power, its network, and the address and password in source",
    Kind.RECORDING: "check that source names a video or an image",
}


class Clip(NamedTuple):
    frames: list[Frame]  # rows of BGR
    fps: float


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
        self.fps = self._capture.get(cv2.CAP_PROP_FPS)  # only a recording's can be trusted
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


def _damaged() -> CameraError:
    return CameraError("the camera sent a damaged frame; check its cable or network")


class Feed:
    """Reads a camera on a thread, so that a slow caller gets the newest frame and no backlog.

    A camera that stays open queues frames in the kernel, the network and OpenCV, and no frame tells
    its age. So a feed opens the camera itself, and lasts for one presentation.
    """

    _video: Video

    def __init__(
        self, source: Source, size: tuple[int, int] | None, settle_s: float, stall_s: float
    ) -> None:
        self._is_live = source.kind is not Kind.RECORDING
        self._settle_s = settle_s
        self._stall_s = stall_s
        self._changed = Condition()
        self._newest: Frame | None = None  # until it is taken
        self._last: Frame | None = None  # the pixels that were given last
        self._is_open = False
        self._has_ended = False
        self._failure: Exception | None = None
        self._thread = Thread(
            target=self._read, args=(source, size), name="biorig-camera-feed", daemon=True
        )
        self._thread.start()

    def picture(self) -> Frame | None:
        """Waits for a picture, and returns rows of BGR. None is the end of a recording."""
        if not self._is_live:
            return self._take(self._stall_s)
        if self._last is None:
            self._wait(lambda: self._is_open, None)  # the caller's time-out covers the opening
            self._last = self._take(self._settle_s + self._stall_s)
        # A camera that has lost its sensor may repeat a frame, where a live one always has noise.
        deadline = monotonic() + self._stall_s
        while monotonic() < deadline:
            pixels = self._take(self._stall_s)
            if not np.array_equal(pixels, self._last):  # type: ignore[arg-type]
                self._last = pixels
                return pixels
        raise CameraError("the camera's picture is frozen; uncover the camera, or restart it")

    def clip(self, seconds: float) -> Clip | None:
        """Returns the pictures of so many seconds from the next one, at the rate that they came."""
        frames: list[Frame] = []
        times: list[float] = []
        while (pixels := self.picture()) is not None:
            times.append(monotonic() if self._is_live else len(frames) / self._video.fps)
            frames.append(pixels)
            if self._is_live and len(times) > 1 and times[-1] - times[-2] > MAX_GAP_S:
                raise CameraError(
                    f"the camera's frames paused for over {MAX_GAP_S} s in a clip; "
                    "check its cable or network"
                )
            if len(frames) * pixels.nbytes > MAX_CLIP_BYTES:
                raise CameraError(
                    f"a clip is over the limit of {MAX_CLIP_BYTES >> 30} GiB of pixels; "
                    "lower clip_s or resolution"
                )
            if (taken := times[-1] - times[0]) >= seconds:
                return Clip(frames, (len(frames) - 1) / taken)
        return Clip(frames, self._video.fps) if frames else None

    def stop(self) -> None:
        """Ends the feed without waiting. A call to `picture` then raises."""
        self._end(CameraError("the camera was closed"))

    def join(self) -> None:
        """Waits until a feed that was stopped has let go of the camera."""
        self._thread.join(self._stall_s)

    def _take(self, timeout_s: float) -> Frame | None:
        with self._changed:
            self._wait(lambda: self._newest is not None, timeout_s)
            frame, self._newest = self._newest, None
            self._changed.notify_all()
        return None if frame is None else self._video.pixels(frame)

    def _wait(self, condition: Callable[[], bool], timeout_s: float | None) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._has_ended or condition(), timeout_s):
                raise _cut()
            if self._failure:
                raise self._failure

    def _read(self, source: Source, size: tuple[int, int] | None) -> None:
        try:
            self._video = Video(source, size, self._stall_s)
            try:
                self._follow() if self._is_live else self._play()
            finally:
                self._video.close()
        except Exception as error:
            self._end(error)

    def _follow(self) -> None:
        settled_at, held = monotonic() + self._settle_s, None
        self._offer(None)
        while not self._has_ended:
            if (frame := self._video.read()) is None:
                raise _cut()
            # The last frame before a cut is read as if it were whole, so each waits for the next.
            self._offer(held)
            held = frame if monotonic() >= settled_at else None

    def _play(self) -> None:
        while not self._has_ended and (frame := self._video.read()) is not None:
            with self._changed:
                self._offer(frame)
                self._changed.wait_for(lambda: self._has_ended or self._newest is None)
        self._end(None)

    def _offer(self, frame: Frame | None) -> None:
        with self._changed:
            self._is_open, self._newest = True, frame
            self._changed.notify_all()

    def _end(self, failure: Exception | None) -> None:
        with self._changed:
            if not self._has_ended:
                self._has_ended, self._failure = True, failure
            self._changed.notify_all()


def _cut() -> CameraError:
    return CameraError("the camera's frames have stopped; check its power, and cable or network")
