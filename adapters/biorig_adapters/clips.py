"""Makes a video of a camera's frames, as VP8 in WebM, which browsers play and OpenCV reads."""

import os
from pathlib import Path
from tempfile import gettempdir
from typing import TYPE_CHECKING

from biorig.plugin import BenchFault, Sample
from biorig.plugin.isolation import ChildProcess

if TYPE_CHECKING:
    from biorig_drivers.camera_feed import Clip, Frame


class Encoder:
    """Runs OpenCV's writer in a process of its own, whose file is removed even after a kill."""

    def __init__(self) -> None:
        self._child = ChildProcess("the video encoder", _Writer(), scratch=True)

    def video(self, clip: "Clip") -> Sample:
        height, width, _ = clip.frames[0].shape
        self._child.call("begin", (width, height), clip.fps)
        for frame in clip.frames:
            self._child.call("add", frame)
        return Sample(self._child.call("end"), "video/webm")

    def close(self) -> None:
        self._child.close()


class _Writer:
    def begin(self, size: tuple[int, int], fps: float) -> None:
        import cv2

        with Path(os.devnull).open("wb") as nowhere:  # OpenCV warns of each WebM file's codec tag
            os.dup2(nowhere.fileno(), 2)
        self._file, self._frames = Path(gettempdir(), "clip.webm"), 0
        codec = cv2.VideoWriter.fourcc(*"VP80")
        self._writer = cv2.VideoWriter(str(self._file), cv2.CAP_FFMPEG, codec, fps, size)
        if not self._writer.isOpened():
            raise BenchFault("OpenCV cannot write a WebM clip; install its wheel from PyPI")

    def add(self, frame: "Frame") -> None:
        self._writer.write(frame)
        self._frames += 1

    def end(self) -> bytes:
        import cv2

        self._writer.release()
        # The writer says nothing of a full disk, and half a clip would be charged to the TOE.
        written = cv2.VideoCapture(str(self._file), cv2.CAP_FFMPEG)
        written.set(cv2.CAP_PROP_FORMAT, -1)  # undecoded
        frames = sum(iter(written.grab, False))
        written.release()
        data = self._file.read_bytes()
        self._file.unlink()
        if frames != self._frames:
            raise BenchFault("a clip was not written whole; is the temporary folder full?")
        return data
