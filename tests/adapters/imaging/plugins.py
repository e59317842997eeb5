"""A third party's imager, which is never at fault, and matcher, which misbehaves on request."""

import ctypes
import os
import signal
from pathlib import Path
from typing import Annotated, ClassVar

from biorig.plugin import (
    WIRING,
    Identity,
    Imager,
    ImagingAdapter,
    ImagingOptions,
    Matcher,
    MatcherIdentity,
    Options,
    Sample,
    Template,
    Undecided,
)
from biorig_simulators.pictures import ImagerSimulator, PictureOptions


class Glass(ImagerSimulator):
    schema = PictureOptions
    address_option = "port"
    address = "glass"
    size = 296, 560  # of FVC2002's prints
    shown: ClassVar[list] = []

    def start(self, memory):
        pass

    def present(self, cue):
        self.shown[:] = [self.picture(cue, self.population.sample(cue, 1), *self.size)]

    def lift(self):
        self.shown.clear()

    def stop(self):
        pass


class Scanner(Imager):
    media_type = "image/png"

    async def open(self):
        return Identity(simulated=True)

    async def close(self):
        pass

    async def check(self):
        pass

    async def capture(self):
        import cv2

        return Sample(cv2.imencode(".png", *Glass.shown)[1].tobytes(), self.media_type)


class ScannerOptions(ImagingOptions):
    port: Annotated[str, WIRING]


class ScannerAdapter(ImagingAdapter):
    schema = ScannerOptions
    imager_class = Scanner


class WaywardOptions(Options):
    script: Annotated[Path, WIRING]  # a word for each comparison; it outlives the process


class WaywardMatcher(Matcher):
    schema = WaywardOptions

    def open(self):
        os.write(1, b"a library's chatter\n")
        return MatcherIdentity({"version": "1"}, 0.5)

    def template(self, sample):
        return Template(b"template")

    def compare(self, probe, references):
        word, *rest = self.options.script.read_text().split()
        self.options.script.write_text(" ".join(rest))
        match word:
            case "crash":
                ctypes.string_at(0)
            case "hang":
                self.options.script.with_name("pid").write_text(f"{os.getpid()}\n")
                ctypes.PyDLL(None).sleep(600)  # with the GIL held
            case "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            case "raise":
                raise KeyError("a secret")
            case "refuse":
                return Undecided("its own error")
            case "none":
                return []
        return [float(word)]
