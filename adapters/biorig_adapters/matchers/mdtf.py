"""A vendor's matcher behind the Maryland Test Facility's HTTP interface, version 1.1.1."""

import math
from collections.abc import Sequence
from typing import Literal

import msgspec

from biorig.plugin import BenchFault, Matcher, MatcherIdentity, Options, Sample, Template, Undecided
from biorig_adapters.pictures import as_png
from biorig_adapters.vendor.service import Service, Url

MAX_LIST = 2500  # the most references that a service must take at once


class MdtfOptions(Options):
    url: Url  # what comes before /v1
    # The false match rate whose threshold, as the vendor states it, applies.
    operating_point: Literal["1:500", "1:1e3", "1:1e4", "1:1e5", "1:1e6"] = "1:1e4"


class _Info(msgspec.Struct, rename="pascal"):
    algorithm_name: str
    algorithm_version: str
    thresholds: dict[str, str | float]


class _Template(msgspec.Struct, rename="pascal"):
    template: bytes  # msgspec writes and reads bytes as base64


class _Comparison(msgspec.Struct, rename="pascal"):
    score: float


class MdtfMatcher(Matcher[MdtfOptions]):
    schema = MdtfOptions
    takes_pixels = True

    def open(self) -> MatcherIdentity:
        self._service = Service("the matcher", self.options.url, "the MdTF interface", "v1/")
        self._identity = self._identify()
        return self._identity

    def check(self) -> None:
        if self._identify() != self._identity:
            raise BenchFault("the matcher's service has changed")

    def template(self, sample: Sample) -> Template | Undecided:
        made = self._service.ask("create-template", {"ImageData": as_png(sample)}, _Template)
        if isinstance(made, Undecided):
            return made
        return Template(made.template) if made.template else Undecided("the template is empty")

    def compare(self, probe: bytes, references: Sequence[bytes]) -> list[float] | Undecided:
        scores: list[float] = []
        for start in range(0, len(references), MAX_LIST):
            targets = [_Template(reference) for reference in references[start : start + MAX_LIST]]
            body = {"ProbeTemplate": _Template(probe), "TargetTemplateList": targets}
            compared = self._service.ask("compare-list", body, list[_Comparison])
            if isinstance(compared, Undecided):
                return compared
            if len(compared) != len(targets) or not all(math.isfinite(c.score) for c in compared):
                raise self._service.misfit("compare-list")
            scores += [comparison.score for comparison in compared]
        return scores

    def accepts(self, score: float, threshold: float) -> bool:
        return score > threshold

    def _identify(self) -> MatcherIdentity:
        info, point = self._service.info(_Info), self.options.operating_point
        try:
            threshold = float(info.thresholds[point])
        except (KeyError, ValueError):
            threshold = math.nan
        if not math.isfinite(threshold):
            raise BenchFault(
                f"the matcher states no threshold for {point}; choose another operating_point"
            )
        facts = {"name": info.algorithm_name, "version": info.algorithm_version}
        return MatcherIdentity(facts, threshold)
