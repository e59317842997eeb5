"""A matcher or a detector on a live bench, which judges one sample at a time off the event loop."""

import asyncio
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from biorig.plugin.algorithm import AlgorithmIdentity, AlgorithmProcess
from biorig.plugin.detector import DetectorChoice, DetectorProcess
from biorig.plugin.faults import BenchFault, Pause
from biorig.plugin.isolation import OwnerThread
from biorig.plugin.matcher import (
    NO_THRESHOLD,
    MatcherChoice,
    MatcherIdentity,
    MatcherProcess,
    Template,
)
from biorig.plugin.results import Decision, Detection, Undecided
from biorig.plugin.sample import Sample
from biorig.plugin.trace import Trace

LAST_WAIT_S = 1.0  # for a decision, once its call is cancelled

FoundT = TypeVar("FoundT", covariant=True)
ProcessT = TypeVar("ProcessT", bound=AlgorithmProcess)


class Judgement(NamedTuple, Generic[FoundT]):
    result: FoundT | Undecided
    is_final: bool = True  # unless the picture held no sample, and another may


class Judging(ABC, Generic[ProcessT]):
    """One opening of an algorithm. It is started again after a crash or a hang."""

    name: ClassVar[str]
    _identity: AlgorithmIdentity

    def __init__(self, kind: str, trace: Trace) -> None:
        self._kind = kind
        self._trace = trace
        self._thread = OwnerThread(f"biorig-{self.name}")
        self._process: ProcessT | None = None

    @abstractmethod
    def _new_process(self) -> ProcessT: ...

    async def open(self) -> dict[str, str]:
        """Starts the algorithm, and returns its facts."""
        self._identity = await self._start()
        own = {f"{self.name}_{key}": fact for key, fact in self._identity.facts.items()}
        return {self.name: self._kind, **own}

    async def close(self) -> None:
        self._thread.stop()
        await self._end()

    async def check(self) -> None:
        if self._process and not self._process.has_failed:
            await self._thread.call(self._process.check)
        elif await self._start() != self._identity:
            raise BenchFault(f"the {self.name} came back as another")

    async def _outlasting(
        self, judge: Callable[..., Judgement[FoundT]], *args: Any
    ) -> Judgement[FoundT]:
        """Makes a call whose judgement stands if it comes just after a cancellation."""
        judging = self._thread.call(judge, self._process, *args)
        try:
            return await asyncio.shield(judging)
        except asyncio.CancelledError:
            await asyncio.wait([judging], timeout=LAST_WAIT_S)
            if not judging.done():
                judging.cancel()
                self._trace(f"{self.name}: ended, since it gave no answer")
                await self._end()
            elif judging.result().is_final:
                return judging.result()
            raise

    async def _start(self) -> AlgorithmIdentity:
        self._process = self._new_process()
        return await self._thread.call(self._process.open)

    async def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            await asyncio.shield(asyncio.to_thread(process.close))


class Matching(Judging[MatcherProcess]):
    name = "matcher"
    _identity: MatcherIdentity
    _threshold: float

    def __init__(self, choice: MatcherChoice, trace: Trace) -> None:
        super().__init__(choice.kind, trace)
        self._choice = choice

    async def open(self) -> dict[str, str]:
        facts, choice = await super().open(), self._choice
        threshold = self._identity.threshold if choice.threshold is None else choice.threshold
        if threshold is None:
            raise Pause(f"the matcher {NO_THRESHOLD}")
        self._threshold = threshold
        return facts | {
            "score": "distance" if choice.matcher.gives_distances else "similarity",
            "threshold": repr(float(threshold)),
        }

    async def judge(
        self, picture: Sample, reference: bytes | None
    ) -> Judgement[Template | Decision]:
        """Returns the decision on a picture or, without a reference, its template."""
        return await self._outlasting(self._judge, picture, reference)

    def _new_process(self) -> MatcherProcess:
        return MatcherProcess(self._choice.matcher)

    def _judge(
        self, process: MatcherProcess, picture: Sample, reference: bytes | None
    ) -> Judgement[Template | Decision]:
        made = process.template(picture, is_probe=reference is not None)
        if isinstance(made, Undecided):
            self._trace(f"matcher: no template: {made.reason}")
            return Judgement(made, is_final=process.has_failed)
        quality = "" if made.quality is None else f", quality {made.quality:g}"
        self._trace(f"matcher: a template of {len(made.data)} bytes{quality}")
        if reference is None:
            return Judgement(made)
        scores = process.compare(made.data, [reference])
        if isinstance(scores, Undecided):
            self._trace(f"matcher: no score: {scores.reason}")
            return Judgement(scores)
        (score,) = scores
        self._trace(f"matcher: score {score!r}, threshold {self._threshold!r}")
        if math.isnan(score):
            return Judgement(Undecided("the matcher's score is no number"))
        accepted = self._choice.matcher.accepts(score, self._threshold)
        return Judgement(Decision(accepted, score, quality=made.quality))


class Detecting(Judging[DetectorProcess]):
    name = "detector"

    def __init__(self, choice: DetectorChoice, trace: Trace) -> None:
        super().__init__(choice.kind, trace)
        self._detector, self.scale = choice.detector, choice.scale

    async def judge(self, sample: Sample) -> Judgement[Detection]:
        """Returns what the detector takes a picture or a clip for."""
        return await self._outlasting(self._judge, sample)

    def _new_process(self) -> DetectorProcess:
        return DetectorProcess(self._detector)

    def _judge(self, process: DetectorProcess, sample: Sample) -> Judgement[Detection]:
        (score,) = process.scores([sample])
        if isinstance(score, Undecided):
            self._trace(f"detector: no score: {score.reason}")
            return Judgement(score, is_final=process.has_failed)
        self._trace(f"detector: score {score!r}, threshold {self.scale.threshold!r}")
        return Judgement(self.scale.detection(score))
