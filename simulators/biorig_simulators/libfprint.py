"""Feeds libfprint's virtual drivers, which listen on a socket while the reader is open."""

import socket
import struct
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Annotated, Self

from pydantic import Field, model_validator

from biorig.method.profile.fields import Share
from biorig.plugin import WIRING, Cue, Role
from biorig_simulators.base import Faults, Touch
from biorig_simulators.pictures import ImagerSimulator, PictureOptions
from biorig_simulators.population import SimulatedSample, digest
from biorig_simulators.usb_simulator import limit_faults

ENROLMENT_TOUCHES = 5  # of both drivers
_RETRY, _ERROR, _PROTOCOL = -1, -2, 5
_Side = Annotated[int, Field(ge=96, le=2000)]


class LibfprintFaults(Faults):
    cut: Share = 0  # the driver reports a protocol error
    blind: Share = 0  # the reader sees no finger
    noise: Share = 0  # a line that is no command comes first
    late: Share = 0  # the reader stalls for `delay_s`
    stale: Share = 0  # the finger is read once more, before the next prompt
    unplug: Share = 0  # the reader is removed


class LibfprintSimulatorOptions(PictureOptions):
    width: _Side = 300  # of the pictures, with `images`
    height: _Side = 400
    faults: Annotated[LibfprintFaults, Field(default_factory=LibfprintFaults), WIRING]

    @model_validator(mode="after")
    def _only_faults_that_can_be_shown(self) -> Self:
        for kind in ("noise", "late", "stale", "unplug"):
            if self.images and getattr(self.faults, kind):
                raise ValueError(f"faults: with images, libfprint cannot show {kind}; remove it")
        return self


class LibfprintSimulator(ImagerSimulator[LibfprintSimulatorOptions]):
    """With `images` it is virtual_image, and libfprint matches. Without, it is virtual_device."""

    schema = LibfprintSimulatorOptions
    address_option = "device"
    _lingering: str | None = None

    def start(self, memory: Path | None) -> None:
        self._folder = self.running.enter_context(TemporaryDirectory(prefix="biorig-"))
        self._address = f"virtual_{'image' if self.options.images else 'device'}:{self._folder}"

    def present(self, cue: Cue) -> None:
        touch = self.touch(cue, self.options.faults)
        touch = limit_faults(touch, cue, self._touches, ENROLMENT_TOUCHES)
        if touch.fault == "blind":
            return
        if self.options.images:
            # A large one outgrows the socket's buffer, and nobody reads until this returns.
            Thread(target=self._send, args=[self._picture(cue, touch)], daemon=True).start()
            return
        for command in self._commands(cue, touch):
            self._send(command.encode())
        if touch.fault == "stale" and cue.place.role is not Role.ENROLMENT:
            self._lingering = command

    def lift(self) -> None:
        if self._lingering:
            self._send(self._lingering.encode())
        self._lingering = None

    def _picture(self, cue: Cue, touch: Touch) -> bytes:
        if touch.fault == "cut":
            return struct.pack("ii", _ERROR, _PROTOCOL)
        if not touch.sample:
            return struct.pack("ii", _RETRY, 0)
        size = self.options.width, self.options.height
        return struct.pack("ii", *size) + self.picture(cue, touch.sample, *size).tobytes()

    def _commands(self, cue: Cue, touch: Touch) -> list[str]:
        scan = f"SCAN {self._seen_as(cue, touch.sample).hex()}" if touch.sample else "RETRY 0"
        spoiled = {
            "noise": [touch.random.randbytes(6).hex(), scan],
            "cut": [f"ERROR {_PROTOCOL}"],
            "late": [f"SLEEP {round(1000 * self.options.faults.delay_s)}", scan],
            "unplug": ["UNPLUG"],
        }
        return spoiled.get(touch.fault or "", [scan])

    def _seen_as(self, cue: Cue, sample: SimulatedSample) -> bytes:
        """Returns the name of the finger that a sample resembles: virtual_device matches names."""
        if cue.place.role is Role.ENROLMENT:
            return sample.source
        claimed = SimulatedSample(digest(cue.place.claim or cue.place.subject), b"", -1)
        return claimed.source if self.population.compare(sample, claimed)[0] else sample.noise

    def _send(self, message: bytes) -> None:
        """Sends a touch. On a reader that is not open it goes unseen, as on a real one."""
        with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
            connection.setblocking(False)  # a reader that hangs must not hold up the simulator
            connection.connect(str(Path(self._folder, "reader.socket")))
            connection.setblocking(True)
            connection.sendall(message)
