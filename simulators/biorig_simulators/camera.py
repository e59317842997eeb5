"""Serves an MJPEG stream on loopback, with its faults, on a thread for each viewer."""

from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from itertools import count
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated, NamedTuple

from pydantic import Field

from biorig.method.profile.fields import Share
from biorig.plugin import WIRING, Cue, Seconds
from biorig_simulators.base import Faults, Parts
from biorig_simulators.pictures import ImagerSimulator, PictureOptions, blank

if TYPE_CHECKING:
    from biorig_simulators.pictures import Pixels

PATH = "/biorig-simulated.mjpg"  # it serves no other, so its address gives it away
BOUNDARY = "frame"
QUALITY = 95
NOISY = 16  # pixels along each side of the corner that flickers: one block of a JPEG
STRUCK = 1  # the frame that a fault strikes, counted from 0


class CameraFaults(Faults):
    noise: Share = 0  # stray bytes take the place of a frame's heading
    cut: Share = 0  # half a JPEG comes, and the connection closes
    half: Share = 0  # half a JPEG comes as a whole frame, and the stream goes on
    stall: Share = 0  # nothing comes for `delay_s`
    unplug: Share = 0  # the connection closes between frames
    stale: Share = 0  # the first frame is of the presentation before
    freeze: Share = 0  # every frame is that one


class InjectedFault(NamedTuple):
    kind: str
    random: Random
    earlier: "Pixels"  # what the presentation before showed
    delay_s: float


def stream(scene: Callable[[], "Pixels"], injected: InjectedFault | None) -> Parts:
    """Yields the frames of one stream, and the wait of a stall."""
    for number in count():
        frame = jpeg(scene(), number)
        match injected:
            case InjectedFault("freeze"):
                yield _part(jpeg(injected.earlier, 0))
            case InjectedFault("stale") if number == 0:
                yield _part(jpeg(injected.earlier, 0))
            case InjectedFault("noise") if number == STRUCK:
                yield injected.random.randbytes(40) + frame
            case InjectedFault("cut") if number == STRUCK:
                yield _part(frame)[: -len(frame) // 2]
                return
            case InjectedFault("half") if number == STRUCK:
                yield _part(frame[: len(frame) // 2])
            case InjectedFault("stall") if number == STRUCK:
                yield injected.delay_s
            case InjectedFault("unplug") if number == STRUCK:
                return
            case _:
                yield _part(frame)


def jpeg(scene: "Pixels", number: int) -> bytes:
    """Encodes a frame. Its noise is kept to one corner, so that no score depends on the frame."""
    import cv2

    pixels = scene.copy()
    corner = pixels[:NOISY, :NOISY]
    corner[:] = corner.clip(0, 240) + 2 * (number % 7)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()


def _part(frame: bytes) -> bytes:
    heading = f"--{BOUNDARY}\r\nContent-Type: image/jpeg\r\nContent-Length: {len(frame)}\r\n\r\n"
    return heading.encode() + frame + b"\r\n"


_Side = Annotated[int, Field(ge=96, le=4096)]


class CameraSimulatorOptions(PictureOptions):
    resolution: tuple[_Side, _Side] = (320, 240)
    frame_s: Annotated[Seconds, WIRING] = 0.01  # from one frame to the next
    faults: Annotated[CameraFaults, Field(default_factory=CameraFaults), WIRING]


class CameraSimulator(ImagerSimulator[CameraSimulatorOptions]):
    schema = CameraSimulatorOptions
    address_option = "source"

    def start(self, memory: Path | None) -> None:
        self._scene = self._earlier = self._nobody = blank(*self.options.resolution, colour=True)
        self._injected: InjectedFault | None = None  # for the next viewer
        # A viewer that is left in OpenCV at exit would abort the program.
        self._address = self.listen_for_http(self._watch, stop_waits=True) + PATH

    def present(self, cue: Cue) -> None:
        faults = self.options.faults
        sample, fault, random = self.touch(cue, faults)
        self._injected = (
            InjectedFault(fault, random, self._earlier, faults.delay_s) if fault else None
        )
        self._scene = self.picture(cue, sample, *self.options.resolution, colour=True)
        self._earlier = self._scene

    def lift(self) -> None:
        self._scene = self._nobody

    def _watch(self, request: BaseHTTPRequestHandler) -> Parts:
        if request.path.partition("?")[0] != PATH:
            yield b"HTTP/1.0 404 Not Found\r\n\r\n"
            return
        media_type = f"multipart/x-mixed-replace; boundary={BOUNDARY}"
        yield f"HTTP/1.0 200 OK\r\nContent-Type: {media_type}\r\n\r\n".encode()
        injected, self._injected = self._injected, None
        for part in stream(lambda: self._scene, injected):
            yield from (part, self.options.frame_s)
