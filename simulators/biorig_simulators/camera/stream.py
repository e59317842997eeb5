"""The bytes of one MJPEG stream, and what goes wrong with them."""

from collections.abc import Callable, Iterator
from itertools import count
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from biorig.method.profile.fields import Share
from biorig_simulators.base import Faults

if TYPE_CHECKING:
    from biorig_simulators.pictures import Pixels

BOUNDARY = "frame"
FRAME_S = 0.01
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


def stream(
    scene: Callable[[], "Pixels"], injected: InjectedFault | None
) -> Iterator[bytes | float]:
    """Yields bytes to send, and seconds to wait."""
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
        yield FRAME_S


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
