"""Serves the simulated sensor on a USB bus of its own."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from biorig.method.profile.fields import Share
from biorig.plugin import Cue
from biorig_simulators.base import Touch
from biorig_simulators.flash import Flash
from biorig_simulators.synaptics.firmware import TOUCHES, SynapticsFirmware
from biorig_simulators.usb_simulator import UsbSimulator, UsbSimulatorOptions


class SynapticsSimulatorOptions(UsbSimulatorOptions):
    capacity: Annotated[int, Field(ge=1, le=10_000)] = 100
    spoofs_caught: Share = 0.5  # of the attacks that do not match, those with the spoof code


class SynapticsSimulator(UsbSimulator[SynapticsSimulatorOptions]):
    schema = SynapticsSimulatorOptions
    replies = range(1, 4)  # finger down, captured, and the result
    enrolment_touches = TOUCHES

    def make_firmware(self, memory: Path | None) -> SynapticsFirmware:
        options, self.flash = self.options, Flash(memory)
        self.firmware = SynapticsFirmware(
            self.population, self.flash, options.capacity, options.spoofs_caught
        )
        return self.firmware

    def put_down(self, cue: Cue, touch: Touch) -> None:
        self.firmware.put_down(touch.sample)

    def take_off(self) -> None:
        self.firmware.take_off()
