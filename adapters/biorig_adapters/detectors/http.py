"""A vendor's service as a detector: `info`, and `detect` with the sample's file as the body."""

from typing import Any

import msgspec

from biorig.plugin import Options, Sample, Undecided
from biorig_adapters.detectors.vendors import Engine, VendorDetector
from biorig_adapters.vendor.service import OwnService, Upload, Url


class HttpOptions(Options):
    url: Url  # what comes before /info


class _Score(msgspec.Struct):
    score: Any


class HttpDetector(VendorDetector[HttpOptions]):
    """The service gets no file's name."""

    schema = HttpOptions

    def start(self) -> tuple[Engine, dict[str, str]]:
        self._service = OwnService(self.noun, self.options.url)
        return lambda samples: map(self._detect, samples), self._service.facts

    def check(self) -> None:
        self._service.check()

    def _detect(self, sample: Sample | str) -> Any:
        reply = self._service.ask("detect", Upload(sample), _Score)
        return reply if isinstance(reply, Undecided) else reply.score
