"""A detector scores samples as bona fide presentations or attacks, in a process of its own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Number
from time import perf_counter
from typing import Annotated, Any, NamedTuple

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from biorig.plugin.algorithm import (
    Algorithm,
    AlgorithmIdentity,
    AlgorithmProcess,
    KindKeys,
    as_sample,
    chosen,
    refuse_unreadable,
)
from biorig.plugin.base import OptionsT
from biorig.plugin.faults import BenchFault
from biorig.plugin.results import Higher, PadScale, Threshold, Undecided
from biorig.plugin.sample import Sample

NO_RESPONSE = Undecided("the detector gave no response")


@dataclass(frozen=True, slots=True)
class DetectorIdentity(AlgorithmIdentity):
    """What a detector says of itself when it opens."""


class Detector(Algorithm[OptionsT], ABC):
    """The base of detectors of presentation attacks. The laboratory's table has the threshold."""

    group = "biorig.detectors"
    noun = "the detector"
    higher: Higher | None = None  # what its higher scores stand for, if the table need not say

    @abstractmethod
    def open(self) -> DetectorIdentity:
        """Loads the library, or reaches the service. Called once, before the rest."""

    @abstractmethod
    def score(self, sample: Sample) -> float | Undecided:
        """Scores a picture or a video, whose `data` is the content of a file."""

    def scores(self, samples: Sequence[Sample | str]) -> Iterator[float | Undecided]:
        """Yields the score of each sample, or of each file on this machine, as it is made."""
        return map(self.score, map(as_sample, samples))


@dataclass(frozen=True)
class DetectorChoice:
    """The detector that a table names, and how its scores decide."""

    kind: str
    detector: Detector[Any]
    threshold: float
    higher: Higher

    @property
    def scale(self) -> PadScale:
        return PadScale(self.threshold, self.higher)

    def frozen(self) -> dict[str, Any]:
        own = {"kind": self.kind, "threshold": self.threshold, "higher": self.higher}
        return own | self.detector.frozen()


class _CommonKeys(KindKeys):
    threshold: Threshold | None = None
    higher: Higher | None = None


def _choose(table: Any, info: ValidationInfo) -> DetectorChoice:
    detector, common = chosen(Detector, _CommonKeys, table, info)
    if common.threshold is None:
        raise ValueError("has no threshold; add the vendor's, such as threshold = 0.5")
    higher = detector.higher or common.higher or "bona_fide"
    if common.higher not in (None, higher):
        raise ValueError(f'this detector always has higher = "{higher}"; remove higher')
    return DetectorChoice(common.kind.lower(), detector, common.threshold, higher)


# A field for a table of `kind`, `threshold`, an optional `higher`, and that detector's own options.
DetectorTable = Annotated[
    DetectorChoice, PlainValidator(_choose), PlainSerializer(DetectorChoice.frozen)
]


def checked_score(given: Any) -> float | Undecided:
    """Returns what a detector gave as a finite score, or else as a non-response.

    True is no score: it may as well say that there is an attack.
    """
    if type(given) is float and math.isfinite(given):
        return given
    if given is None or isinstance(given, Undecided):
        return given or NO_RESPONSE
    if isinstance(given, bool | complex) or not isinstance(given, Number):
        return not_a_score(type(given).__name__)
    try:
        score = float(given)  # type: ignore[arg-type]
    except (OverflowError, TypeError, ValueError):
        return not_a_score(type(given).__name__)
    return score if math.isfinite(score) else not_a_score(repr(score))


def not_a_score(what: str) -> Undecided:
    return Undecided.malfunction(f"the detector gave {what}, which is no score")


class Timed(NamedTuple):
    score: float | Undecided
    seconds: float | None  # that the detector took, unless it crashed or hung


class _Hosted:
    """A detector as its process offers it."""

    def __init__(self, detector: Detector[Any]) -> None:
        self._detector = detector
        self.open, self.check = detector.open, detector.check

    def timed(self, samples: Sequence[Sample | str]) -> Iterator[tuple[float | Undecided, float]]:
        """Yields plain tuples, which cross a pipe several times as fast."""
        scores, began = iter(self._detector.scores(samples)), perf_counter()
        for _ in samples:
            try:
                score = next(scores)
            except StopIteration:
                raise BenchFault("the detector gave fewer scores than it had samples") from None
            yield checked_score(score), perf_counter() - began
            began = perf_counter()


class DetectorProcess(AlgorithmProcess):
    """A running detector. Its scores are the detector's own, and finite."""

    has_small_results = True

    def __init__(self, detector: Detector[Any], timeout_s: float | None = None) -> None:
        super().__init__(detector, _Hosted(detector), timeout_s)

    def open(self) -> DetectorIdentity:
        if not isinstance(identity := super().open(), DetectorIdentity):
            raise BenchFault("the detector's `open` must give a DetectorIdentity")
        return identity

    def scores(self, samples: Sequence[Sample | str]) -> list[float | Undecided]:
        """Scores samples, or the files at those paths, until the process fails."""
        return [each.score for each in self.timed(samples)]

    def timed(self, samples: Sequence[Sample | str]) -> list[Timed]:
        """Returns `scores`, each with the time that it took."""
        made = [
            Timed(each, None) if isinstance(each, Undecided) else Timed(*each)
            for each in self._each("timed", samples)
        ]
        refuse_unreadable(samples, [each.score for each in made])
        return made
