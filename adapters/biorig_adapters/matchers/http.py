"""A vendor's service as a matcher: `info`, `template` and `compare`, in JSON over HTTP."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from biorig.plugin import Sample, Undecided
from biorig.plugin.algorithm import as_sample
from biorig_adapters.matchers.vendors import Engine, VendorMatcher, VendorOptions
from biorig_adapters.vendor.service import OwnService, Service, Url


class HttpOptions(VendorOptions):
    url: Url  # what comes before /info


class _Vector(msgspec.Struct):
    vector: list[Any] | None


class _Template(msgspec.Struct):
    template: Any


class _Scores(msgspec.Struct):
    scores: list[float | None]


class HttpMatcher(VendorMatcher[HttpOptions]):
    schema = HttpOptions

    def start(self) -> tuple[Engine, dict[str, str]]:
        self._service = OwnService(self.noun, self.options.url)
        return _Requests(self._service, bool(self.metric)), self._service.facts

    def check(self) -> None:
        self._service.check()


class _Requests:
    """The service gets no file's name. A template is any JSON, which it gets back as it gave it."""

    def __init__(self, service: Service, gives_vectors: bool) -> None:
        self._service, self._gives_vectors = service, gives_vectors

    def make(self, samples: Sequence[Sample | str], are_probes: bool) -> Iterator[Any]:
        return map(self._make, map(as_sample, samples))

    def compare(self, probe: bytes, references: Sequence[bytes]) -> list[float] | Undecided:
        body = {"probe": msgspec.Raw(probe), "references": list(map(msgspec.Raw, references))}
        if isinstance(reply := self._service.ask("compare", body, _Scores), Undecided):
            return reply
        return [math.nan if score is None else score for score in reply.scores]

    def _make(self, sample: Sample) -> Any:
        body = {"sample": sample.data, "media_type": sample.media_type}
        expected: type[_Vector | _Template] = _Vector if self._gives_vectors else _Template
        match self._service.ask("template", body, expected):
            case _Vector(None) | _Template(None):
                return Undecided("the matcher found the sample of no use")
            case _Vector(vector):
                return vector
            case _Template(template):
                return msgspec.json.encode(template)
            case refusal:
                return refusal
