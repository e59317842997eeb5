"""A matcher's calls in the protocol of lines: `template PATH`, and `compare PROBE REFERENCE`."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from biorig.plugin import Sample, Undecided
from biorig_adapters.matchers.vendors import score_in
from biorig_adapters.vendor.handover import Handover
from biorig_adapters.vendor.program import Program


class LineEngine:
    def __init__(self, program: Program, handover: Handover, gives_vectors: bool) -> None:
        self._program, self._handover = program, handover
        self._read = _numbers if gives_vectors else _template

    def make(self, samples: Sequence[Sample | str], are_probes: bool) -> Iterator[Any]:
        for path in self._handover.paths(samples):
            answer = self._program.ask("template", path)
            yield answer if isinstance(answer, Undecided) else self._read(answer)

    def compare(self, probe: bytes, references: Sequence[bytes]) -> list[float]:
        own, others = os.fsdecode(probe), map(os.fsdecode, references)
        return [score_in(self._program.ask("compare", own, other)) for other in others]


def _numbers(text: str) -> Any:
    try:
        if text.startswith("["):
            return json.loads(text)
        return list(map(float, text.split()))
    except (ValueError, RecursionError):
        return Undecided.malfunction("the matcher's vector is not numbers with spaces between them")


def _template(text: str) -> bytes | Undecided:
    if len(text.split()) != 1:
        return Undecided.malfunction(
            "the matcher's template is not one word; for a vector, name a metric"
        )
    return os.fsencode(text)
