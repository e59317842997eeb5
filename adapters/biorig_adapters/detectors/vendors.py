"""What the detectors of a vendor's function, program and service have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from biorig.plugin import Detector, DetectorIdentity, Sample, Undecided
from biorig.plugin.base import OptionsT
from biorig.plugin.detector import checked_score, not_a_score
from biorig_adapters.vendor.algorithm import VendorAlgorithm
from biorig_adapters.vendor.handover import Handover
from biorig_adapters.vendor.program import Program

# The vendor's code while it runs. It yields whatever that gives for each sample.
Engine = Callable[[Sequence[Sample | str]], Iterator[Any]]


class VendorDetector(VendorAlgorithm[OptionsT], Detector[OptionsT], ABC):
    @abstractmethod
    def start(self) -> tuple[Engine, dict[str, str]]:
        """Starts the vendor's code. Returns it, and the facts that identify it."""

    def open(self) -> DetectorIdentity:
        self.code.provide()
        self._engine, facts = self.start()
        return DetectorIdentity(facts)

    def score(self, sample: Sample) -> float | Undecided:
        (score,) = self.scores([sample])
        return score

    def scores(self, samples: Sequence[Sample | str]) -> Iterator[float | Undecided]:
        self.check()
        return map(checked_score, self._engine(samples))


def over_files(detect: Callable[[str], Any], handover: Handover) -> Engine:
    """Returns the engine of code that takes one file's path at a time."""
    return lambda samples: map(detect, handover.paths(samples))


def by_lines(program: Program, handover: Handover) -> Engine:
    """Returns the engine of a program that keeps running, and answers `detect PATH`."""
    return over_files(lambda path: number_in(program.ask("detect", path)), handover)


def number_in(text: str | Undecided) -> float | Undecided:
    """Returns the number that a program wrote."""
    try:
        return text if isinstance(text, Undecided) else float(text)
    except ValueError:
        return not_a_score("other text" if text else "nothing")
