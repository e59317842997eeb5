"""Pictures that were all taken after the feed was made.

A camera that stays open queues frames in the kernel, the network and OpenCV, and no frame tells its
age. So a feed opens the camera itself, and lasts for one presentation.
"""

from collections.abc import Callable
from threading import Condition, Thread
from time import monotonic

import numpy as np

from biorig_drivers.camera.source import CameraError, Kind, Source
from biorig_drivers.camera.video import Frame, Video


class Feed:
    """Reads a camera on a thread, so that a slow caller gets the newest frame and no backlog."""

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
