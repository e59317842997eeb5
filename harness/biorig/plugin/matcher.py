"""A matcher makes templates of images and compares them, in a process of its own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from inspect import signature
from typing import Annotated, Any, ClassVar, Literal

from msgspec import msgpack
from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from biorig.method.profile.fields import NUMBER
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
from biorig.plugin.isolation import Crashed, Hung
from biorig.plugin.results import Undecided
from biorig.plugin.sample import Sample

NO_THRESHOLD = "has no threshold of its own; add the vendor's, such as threshold = 0.4"

BUNDLE = "application/x-biorig-samples"


@dataclass(frozen=True, slots=True)
class Template:
    """What a matcher makes of one sample."""

    data: bytes
    quality: float | None = None  # of the sample, from 0 to 100


@dataclass(frozen=True, slots=True)
class MatcherIdentity(AlgorithmIdentity):
    """What a matcher says of itself when it opens."""

    threshold: float | None = None  # its maker's, for a lab that sets none


class Matcher(Algorithm[OptionsT], ABC):
    """The base of matchers, which make templates of samples and compare them."""

    group = "biorig.matchers"
    noun = "the matcher"
    gives_distances = False
    # Where it is set, a template is a bare vector, and a corpus is compared without `compare`.
    metric: Literal["cosine", "euclidean"] | None = None
    has_threshold = True  # its maker's, which `open` gives
    # The level at which it fuses several samples. `template` then gets them as a `bundle`.
    fuses: ClassVar[Literal["feature", "sample"] | None] = None
    takes_one_alone: ClassVar[bool] = False  # a bundle of one modality, for that one's own rates

    @abstractmethod
    def open(self) -> MatcherIdentity:
        """Loads the library, or reaches the service. Called once, before the rest."""

    @abstractmethod
    def template(self, sample: Sample) -> Template | Undecided:
        """Makes a template of a sample, whose `data` is the content of a file."""

    def templates(
        self, samples: Sequence[Sample | str], are_probes: bool
    ) -> Iterator[Template | Undecided]:
        """Yields the template of each sample, or of each file on this machine, as it is made.

        With `are_probes`, none of them will serve as a reference.
        """
        return map(self.template, map(as_sample, samples))

    @abstractmethod
    def compare(self, probe: bytes, references: Sequence[bytes]) -> Sequence[float] | Undecided:
        """Returns one score for each reference."""

    def accepts(self, score: float, threshold: float) -> bool:
        return score <= threshold if self.gives_distances else score >= threshold

    @classmethod
    def flaws(cls) -> Iterator[str]:
        # One that takes a Sample for bytes might report each as a failure to acquire.
        if "image" in signature(cls.template).parameters:
            yield "`template` now gets a Sample: call it `sample`, and read `sample.data`"
        yield from super().flaws()


def bundle(samples: Sequence[Sample]) -> Sample:
    """Packs one presentation's samples, always in the same order, for a matcher that fuses."""
    return Sample(msgpack.encode(samples), BUNDLE)


def unbundle(sample: Sample) -> list[Sample]:
    """Returns the samples that a fusing matcher's `template` got as one."""
    if sample.media_type != BUNDLE:
        raise BenchFault("this matcher fuses several samples, and was given one")
    return msgpack.decode(sample.data, type=list[Sample])


@dataclass(frozen=True)
class MatcherChoice:
    """The matcher that a table names, with the lab's threshold if it sets one."""

    kind: str
    matcher: Matcher[Any]
    threshold: float | None

    def frozen(self) -> dict[str, Any]:
        return {"kind": self.kind, "threshold": self.threshold, **self.matcher.frozen()}

    @property
    def lacks_threshold(self) -> bool:
        return self.threshold is None and not self.matcher.has_threshold

    def least_accepted(self, identity: MatcherIdentity) -> float | None:
        """Returns the least alike score that is a match, or None without a threshold."""
        threshold = identity.threshold if self.threshold is None else self.threshold
        if threshold is None:
            return None
        if self.matcher.accepts(threshold, threshold):
            return float(threshold)
        return math.nextafter(threshold, -math.inf if self.matcher.gives_distances else math.inf)


class _CommonKeys(KindKeys):
    threshold: Annotated[float, NUMBER] | None = None


def _choose(table: Any, info: ValidationInfo) -> MatcherChoice:
    matcher, common = chosen(Matcher, _CommonKeys, table, info)
    return MatcherChoice(common.kind.lower(), matcher, common.threshold)


# A field for a table of `kind`, an optional `threshold`, and that matcher's own options.
MatcherTable = Annotated[
    MatcherChoice, PlainValidator(_choose), PlainSerializer(MatcherChoice.frozen)
]


class _Hosted:
    """A matcher as its process offers it."""

    def __init__(self, matcher: Matcher[Any]) -> None:
        self._matcher = matcher
        self.open, self.check, self.compare = matcher.open, matcher.check, matcher.compare

    def templates(
        self, samples: Sequence[Sample | str], are_probes: bool
    ) -> Iterator[tuple[bytes, float | None] | Undecided]:
        """Yields a template as a tuple, which crosses a pipe several times as fast."""
        made = self._matcher.templates(samples, are_probes)
        for _ in samples:
            if isinstance(each := next(made, None), Template):
                yield each.data, each.quality
            elif isinstance(each, Undecided):
                yield each
            else:
                raise BenchFault("the matcher returned something other than a template")


class MatcherProcess(AlgorithmProcess):
    """A running matcher."""

    def __init__(self, matcher: Matcher[Any], timeout_s: float | None = None) -> None:
        super().__init__(matcher, _Hosted(matcher), timeout_s)
        self._matcher = matcher

    def open(self) -> MatcherIdentity:
        identity = super().open()
        match identity:
            case MatcherIdentity(threshold=None) if not self._matcher.has_threshold:
                return identity
            # No score is beyond a threshold that is NaN, so every attack would seem to be resisted.
            case MatcherIdentity(threshold=stated) if stated is not None and math.isfinite(stated):
                return identity
        raise BenchFault("the matcher's `open` must give a MatcherIdentity with a threshold")

    def template(self, sample: Sample, is_probe: bool = False) -> Template | Undecided:
        return self.templates([sample], is_probe)[0]

    def templates(
        self, samples: Sequence[Sample | str], are_probes: bool = False
    ) -> list[Template | Undecided]:
        """Makes templates of samples, or of the files at those paths, until the process fails."""
        made = self._each("templates", samples, are_probes)
        refuse_unreadable(samples, made)
        return [each if isinstance(each, Undecided) else Template(*each) for each in made]

    def compare(self, probe: bytes, references: Sequence[bytes]) -> list[float] | Undecided:
        """Returns the scores. One that is not finite comes as NaN, which passes no threshold."""
        try:
            scores = self._call("compare", probe, references, timeout_s=self._timeout_s)
        except (Crashed, Hung) as failure:
            return self._failed(failure)
        if isinstance(scores, Undecided):
            return scores
        if isinstance(scores, Mapping | Set | bytes):  # whose items would pass for scores
            raise BenchFault("the matcher returned something other than a list of scores")
        if len(scores) != len(references):
            raise BenchFault(f"the matcher gave {len(scores)} scores for {len(references)} pairs")
        return [float(score) if math.isfinite(score) else math.nan for score in scores]
