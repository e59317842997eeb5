"""What the simulators of USB readers share: a bus of their own, and the faults on its cable."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, ClassVar, TypeVar

from pydantic import Field

from biorig.method.profile.fields import Share
from biorig.plugin import WIRING, Cue, Role
from biorig_simulators.base import PopulatedSimulator, ReplyFaults, Touch
from biorig_simulators.population import PopulationOptions, digest, place_of
from biorig_simulators.usb_bus import Firmware, InjectedFault, Obstacle, Reader, serve


class UsbFaults(ReplyFaults):
    noise: Share = 0  # a transfer of stray bytes comes before the reply
    empty: Share = 0  # an empty transfer comes before it
    cut: Share = 0  # only its beginning comes
    stall: Share = 0  # the endpoint halts instead
    silence: Share = 0  # it never comes
    late: Share = 0  # it comes after `delay_s`
    stale: Share = 0  # an old reply comes before it
    unplug: Share = 0  # the reader leaves the bus, and comes back with another address
    hang: Share = 0  # the transfer never returns, whatever its time-out
    dead: Share = 0  # the reader never answers again
    blind: Share = 0  # the sensor sees no finger, though it answers


class UsbSimulatorOptions(PopulationOptions):
    obstacle: Annotated[Obstacle | None, WIRING] = None
    faults: Annotated[UsbFaults, Field(default_factory=UsbFaults), WIRING]


def limit_faults(touch: Touch, cue: Cue, nth: int, enrolment_touches: int) -> Touch:
    """Leaves a fault on only one touch of an enrolment, or few enrolments would ever end."""
    exposed = digest(*place_of(cue), cue.voids)[0] % enrolment_touches + 1
    is_spared = cue.place.role is Role.ENROLMENT and nth != exposed
    return touch._replace(fault=None) if is_spared else touch


UsbOptionsT = TypeVar("UsbOptionsT", bound=UsbSimulatorOptions, covariant=True)


class UsbSimulator(PopulatedSimulator[UsbOptionsT]):
    address_option = "device"
    replies: ClassVar[range]  # those after a presentation that a fault may strike
    enrolment_touches: ClassVar[int] = 1

    @abstractmethod
    def make_firmware(self, memory: Path | None) -> Firmware: ...

    @abstractmethod
    def put_down(self, cue: Cue, touch: Touch) -> None: ...

    def start(self, memory: Path | None) -> None:
        self.reader = Reader(self.make_firmware(memory), self.options.obstacle, self.stopping)
        self._address = f"simulated://{self.listen(partial(serve, self.reader))}"

    def present(self, cue: Cue) -> None:
        faults = self.options.faults
        touch = self.touch(cue, faults)
        touch = limit_faults(touch, cue, self._touches, self.enrolment_touches)
        if touch.fault == "blind":
            return
        with self._changing():
            if touch.fault:
                reply = faults.reply or touch.random.choice(self.replies)
                self.reader.injected = InjectedFault(
                    touch.fault, reply, touch.random, faults.delay_s
                )
            self.put_down(cue, touch)

    def lift(self) -> None:
        with self._changing():
            self.reader.injected = None
            self.reader.firmware.take_off()

    def stop(self) -> None:
        with self._changing():
            self.stopping.set()  # which ends the transfers that wait
        super().stop()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self.reader.changed:
            yield
            self.reader.changed.notify_all()
