"""The adapter for a TOE that is an imager and a matcher. The host keeps the templates."""

import asyncio
import math
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, ClassVar, NamedTuple, TypeVar

from pydantic import field_validator

from biorig.plugin.adapter import Adapter, AdapterOptions
from biorig.plugin.capabilities import Enrols, Verifies
from biorig.plugin.faults import BenchFault, Pause, ReferenceLost
from biorig.plugin.imager import Imager
from biorig.plugin.isolation import OwnerThread
from biorig.plugin.matcher import (
    NO_THRESHOLD,
    MatcherChoice,
    MatcherIdentity,
    MatcherProcess,
    MatcherTable,
    Template,
)
from biorig.plugin.request import Request
from biorig.plugin.results import Decision, Enrolled, Identity, Undecided
from biorig.plugin.sample import Sample
from biorig.plugin.trace import Trace

LAST_WAIT_S = 1.0  # for a decision, once its call is cancelled


class MatchResult(NamedTuple):
    result: Template | Decision | Undecided
    is_final: bool = True  # unless the picture held no sample, and another may


class Matching:
    """One opening of a matcher, off the event loop. It is started again after a crash or a hang."""

    _identity: MatcherIdentity
    _threshold: float

    def __init__(self, choice: MatcherChoice, trace: Trace) -> None:
        self._choice = choice
        self._trace = trace
        self._thread = OwnerThread("biorig-matcher")
        self._process: MatcherProcess | None = None

    async def open(self) -> dict[str, str]:
        """Starts the matcher, and returns its facts."""
        choice = self._choice
        self._identity = identity = await self._start()
        threshold = identity.threshold if choice.threshold is None else choice.threshold
        if threshold is None:
            raise Pause(f"the matcher {NO_THRESHOLD}")
        self._threshold = threshold
        return {
            "matcher": choice.kind,
            **{f"matcher_{name}": fact for name, fact in identity.facts.items()},
            "score": "distance" if choice.matcher.gives_distances else "similarity",
            "threshold": repr(float(self._threshold)),
        }

    async def close(self) -> None:
        self._thread.stop()
        await self._end()

    async def check(self) -> None:
        if self._process and not self._process.has_failed:
            await self._thread.call(self._process.check)
        elif await self._start() != self._identity:
            raise BenchFault("the matcher came back as another")

    async def judge(self, picture: Sample, reference: bytes | None) -> MatchResult:
        """Returns the decision on a picture or, without a reference, its template."""
        judging = self._thread.call(self._judge, self._process, picture, reference)
        try:
            return await asyncio.shield(judging)
        except asyncio.CancelledError:
            await asyncio.wait([judging], timeout=LAST_WAIT_S)
            if not judging.done():
                judging.cancel()
                self._trace("matcher: ended, since it gave no answer")
                await self._end()
            elif judging.result().is_final:
                return judging.result()
            raise

    async def _start(self) -> MatcherIdentity:
        self._process = MatcherProcess(self._choice.matcher)
        return await self._thread.call(self._process.open)

    async def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            await asyncio.shield(asyncio.to_thread(process.close))

    def _judge(
        self, process: MatcherProcess, picture: Sample, reference: bytes | None
    ) -> MatchResult:
        made = process.template(picture, is_probe=reference is not None)
        if isinstance(made, Undecided):
            self._trace(f"matcher: no template: {made.reason}")
            return MatchResult(made, is_final=process.has_failed)
        quality = "" if made.quality is None else f", quality {made.quality:g}"
        self._trace(f"matcher: a template of {len(made.data)} bytes{quality}")
        if reference is None:
            return MatchResult(made)
        scores = process.compare(made.data, [reference])
        if isinstance(scores, Undecided):
            self._trace(f"matcher: no score: {scores.reason}")
            return MatchResult(scores)
        (score,) = scores
        self._trace(f"matcher: score {score!r}, threshold {self._threshold!r}")
        if math.isnan(score):
            return MatchResult(Undecided("the matcher's score is no number"))
        accepted = self._choice.matcher.accepts(score, self._threshold)
        return MatchResult(Decision(accepted, score, quality=made.quality))


class ImagingOptions(AdapterOptions):
    """The options of an imaging adapter, beside its imager's."""

    matcher: MatcherTable

    @field_validator("matcher")
    @classmethod
    def _can_decide(cls, choice: MatcherChoice) -> MatcherChoice:
        if choice.matcher.fuses:
            raise ValueError('this one fuses several samples; use it with adapter = "fused"')
        if choice.lacks_threshold:
            raise ValueError(NO_THRESHOLD)
        return choice


ImagingOptionsT = TypeVar("ImagingOptionsT", bound=ImagingOptions, covariant=True)


class ImagingAdapter(Adapter[ImagingOptionsT], Enrols, Verifies):
    """The base of imaging adapters. A subclass names its `schema` and its `imager_class`."""

    imager_class: ClassVar[type[Imager[Any]]]
    imager: Imager[Any]
    _matching: Matching

    @property
    def device(self) -> str | None:
        return self.imager_class(self.options, self.trace).device

    async def open(self) -> Identity:
        self.imager = self.imager_class(self.options, self.trace)
        self._matching = Matching(self.options.matcher, self.trace)
        imager = await self.imager.open()
        facts = {**imager.facts, **await self._matching.open()}
        simulated = imager.simulated or self.options.matcher.matcher.simulated
        return Identity(facts, simulated=simulated)

    async def close(self) -> None:
        try:
            await self._matching.close()
        finally:
            await self.imager.close()

    async def check(self) -> None:
        await self.imager.check()
        await self._matching.check()

    async def arm(self, request: Request) -> None:
        if request.reference is not None and request.template is None:
            raise ReferenceLost
        await self._matching.check()  # nobody presents to a matcher that has gone or changed
        await self.imager.arm()

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        made = await self._first_usable(request, None)
        assert not isinstance(made, Decision)
        return Enrolled(request.pseudonym, made.data) if isinstance(made, Template) else made

    async def verify(self, request: Request) -> Decision | Undecided:
        assert request.template is not None
        made = await self._first_usable(request, request.template)
        assert not isinstance(made, Template)
        return made

    async def holds(self, reference: str, template: bytes | None) -> bool:
        return template is not None

    async def remove(self, reference: str, template: bytes | None) -> bool:
        return template is not None  # the runner takes it out of the vault

    async def pictures(self) -> AsyncGenerator[Sample | Undecided]:
        """Yields what one presentation gives. The first with a template is the sample."""
        yield await self.imager.capture()

    async def _first_usable(
        self, request: Request, reference: bytes | None
    ) -> Template | Decision | Undecided:
        """Judges the first usable sample: the best of several would flatter the TOE or attack."""
        result: Template | Decision | Undecided = Undecided("no picture was taken")
        async with aclosing(self.pictures()) as pictures:
            async for picture in pictures:
                if isinstance(picture, Undecided):
                    return picture
                request.keep(picture)
                result, is_final = await self._matching.judge(picture, reference)
                if is_final:
                    break
        return result
