"""Serves the simulated sensor on a USB bus of its own."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from biorig.plugin import Cue
from biorig_simulators.base import Touch
from biorig_simulators.pictures import ImagerSimulator, PictureOptions
from biorig_simulators.upek.firmware import UpekFirmware
from biorig_simulators.usb_simulator import UsbSimulator, UsbSimulatorOptions

# The sensor reports four thirds of each.
_Side = Annotated[int, Field(ge=96, le=1500, multiple_of=3)]


class UpekSimulatorOptions(PictureOptions, UsbSimulatorOptions):
    width: _Side = 192
    height: _Side = 270
    swipe: bool = False


class UpekSimulator(UsbSimulator[UpekSimulatorOptions], ImagerSimulator[UpekSimulatorOptions]):
    schema = UpekSimulatorOptions
    replies = range(4, 9)  # the first blocks, after a keep-alive and two statuses

    def make_firmware(self, memory: Path | None) -> UpekFirmware:
        self.firmware = UpekFirmware(self.options.width, self.options.height, self.options.swipe)
        return self.firmware

    def put_down(self, cue: Cue, touch: Touch) -> None:
        options = self.options
        if options.swipe and not touch.sample:
            self.firmware.put_down(None)
        else:
            picture = self.picture(cue, touch.sample, options.width, options.height)
            self.firmware.put_down(picture.tobytes())

    def take_off(self) -> None:
        self.firmware.take_off()
