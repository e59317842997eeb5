"""A matcher makes templates of images and compares them, in a process of its own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import msgpack
from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from biorig.method.profile.fields import NUMBER, lower_keys
from biorig.plugin.base import Options, OptionsT, Plugin, find
from biorig.plugin.faults import BenchFault, blamed
from biorig.plugin.isolation import ChildProcess, Crashed, Hung, Killed
from biorig.plugin.results import Undecided
from biorig.plugin.sample import Sample

OPEN_S = 120  # for loading a library and its models

NO_THRESHOLD = "has no threshold of its own; add the vendor's, such as threshold = 0.4"

BUNDLE = "application/x-biorig-samples"


@dataclass(frozen=True, slots=True)
class Template:
    """What a matcher makes of one sample."""

    data: bytes
    quality: float | None = None  # of the sample, from 0 to 100


@dataclass(frozen=True, slots=True)
class MatcherIdentity:
    """What a matcher says of itself when it opens."""

    facts: Mapping[str, str]  # whatever decides results, such as the library's version
    threshold: float | None = None  # its maker's, for a lab that sets none


class Matcher(Plugin[OptionsT], ABC):
    """The base of matchers. Its calls block, in a process of their own where a crash costs no run.

    It is pickled to get there, so it loads nothing before `open`. It returns Undecided for a sample
    of no use or an error of its own, and raises BenchFault where it cannot be reached or run.
    """

    group = "biorig.matchers"
    gives_distances = False
    # Where it is set, a template is a bare vector, and a corpus is compared without `compare`.
    metric: Literal["cosine", "euclidean"] | None = None
    takes_pixels = False  # by `Sample.pixels`; each file of a corpus must then be a picture
    has_threshold = True  # its maker's, which `open` gives
    sees_names = False  # of the samples' files, which may tell whose they are
    # The level at which it fuses several samples. `template` then gets them as a `bundle`.
    fuses: ClassVar[Literal["feature", "sample"] | None] = None
    takes_one_alone: ClassVar[bool] = False  # a bundle of one modality, for that one's own rates
    simulated: ClassVar[bool] = False  # it is no product, so it needs no process of its own

    @abstractmethod
    def open(self) -> MatcherIdentity:
        """Loads the library, or reaches the service. Called once, before the rest."""

    def check(self) -> None:
        """Raises unless a service still answers, and is the one that was opened."""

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

    def for_cluster(self) -> Self:
        """Returns it with whatever a worker on another machine may lack."""
        return self

    def accepts(self, score: float, threshold: float) -> bool:
        return score <= threshold if self.gives_distances else score >= threshold

    @classmethod
    def flaws(cls) -> Iterator[str]:
        # One that takes a Sample for bytes might report each as a failure to acquire.
        if "image" in signature(cls.template).parameters:
            yield "`template` now gets a Sample: call it `sample`, and read `sample.data`"
        yield from super().flaws()


def as_sample(sample: Sample | str) -> Sample:
    """Reads a sample that is given by its path. Failing to is never the matcher's fault."""
    if isinstance(sample, Sample):
        return sample
    try:
        return Sample.of_file(Path(sample), Path(sample).read_bytes())
    except OSError as error:
        raise BenchFault(f"a sample's file cannot be read ({error.strerror})") from None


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


class _CommonKeys(Options):
    kind: str
    threshold: Annotated[float, NUMBER] | None = None


def _choose(table: Any, info: ValidationInfo) -> MatcherChoice:
    if not isinstance(table, dict):
        raise ValueError('should be a table, such as { kind = "nbis" }')
    own = lower_keys(table)
    common = _CommonKeys(**{key: own.pop(key) for key in _CommonKeys.model_fields if key in own})
    kind = find(Matcher, common.kind)
    options = kind.schema.model_validate(own, context=info.context)
    return MatcherChoice(common.kind.lower(), kind(options), common.threshold)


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


class MatcherProcess:
    """A running matcher. Its calls block, and `close` ends them from any thread.

    A crash or a hang over a sample is the matcher's own error, so it gives Undecided. `has_failed`
    is then set, and the next sample needs a new MatcherProcess.
    """

    def __init__(self, matcher: Matcher[Any], timeout_s: float | None = None) -> None:
        self.has_failed = False
        self._matcher = matcher
        self._timeout_s = timeout_s  # for each call once it is open
        self._hosted = _Hosted(matcher)
        self._child = (
            None if matcher.simulated else ChildProcess("the matcher", self._hosted, scratch=True)
        )

    def open(self) -> MatcherIdentity:
        identity = self._call("open", timeout_s=OPEN_S)
        match identity:
            case MatcherIdentity(threshold=None) if not self._matcher.has_threshold:
                return identity
            # No score is beyond a threshold that is NaN, so every attack would seem to be resisted.
            case MatcherIdentity(threshold=stated) if stated is not None and math.isfinite(stated):
                return identity
        raise BenchFault("the matcher's `open` must give a MatcherIdentity with a threshold")

    def check(self) -> None:
        self._call("check", timeout_s=self._timeout_s)

    def template(self, sample: Sample, is_probe: bool = False) -> Template | Undecided:
        return self.templates([sample], is_probe)[0]

    def templates(
        self, samples: Sequence[Sample | str], are_probes: bool = False
    ) -> list[Template | Undecided]:
        """Makes templates of samples, or of the files at those paths, each under the time-out.

        The list ends with the Undecided of a sample that the matcher crashed or hung over, or
        before one over which it was killed. If that is the first, it raises Killed.
        """
        made: list[Template | Undecided] = []
        try:
            for each in self._stream(samples, are_probes):
                made.append(each if isinstance(each, Undecided) else Template(*each))
        except (Crashed, Hung) as failure:
            made.append(self._failed(failure))
        except Killed as failure:
            if not made:
                raise
            self._failed(failure)
        for sample, each in zip(samples, made, strict=False):
            if isinstance(each, Undecided):
                as_sample(sample)  # a matcher that opens the file itself may have found none
        return made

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

    def close(self) -> None:
        if self._child:
            self._child.close()

    def _failed(self, failure: BenchFault) -> Undecided:
        self.has_failed = True
        self.close()
        return Undecided.malfunction(str(failure))

    def _call(self, method: str, *args: Any, timeout_s: float | None) -> Any:
        if self._child:
            return self._child.call(method, *args, timeout_s=timeout_s)
        with blamed():
            return getattr(self._hosted, method)(*args)

    def _stream(self, samples: Sequence[Sample | str], are_probes: bool) -> Iterator[Any]:
        if self._child:
            request = "templates", samples, are_probes
            yield from self._child.stream(*request, count=len(samples), timeout_s=self._timeout_s)
        else:
            with blamed():
                yield from self._hosted.templates(samples, are_probes)
