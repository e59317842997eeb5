"""The adapter for a TOE that is an imager with a matcher, a detector of attacks, or both.

The host keeps the templates.
"""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

from pydantic import field_validator, model_validator

from biorig.method.readiness import Cures
from biorig.plugin.adapter import Adapter, AdapterOptions
from biorig.plugin.capabilities import Capability, DetectsAttacks, Enrols, FlagsAttacks, Verifies
from biorig.plugin.detector import DetectorTable
from biorig.plugin.faults import BenchFault, ReferenceLost
from biorig.plugin.imager import Imager
from biorig.plugin.judging import Detecting, Judgement, Matching
from biorig.plugin.matcher import NO_THRESHOLD, MatcherChoice, MatcherTable, Template
from biorig.plugin.request import Request
from biorig.plugin.results import Decision, Detection, Enrolled, Identity, Undecided
from biorig.plugin.sample import Sample

DOUBTED_BREAKDOWNS = 3  # at one place; so many VOIDs in a row pause the run

NO_PICTURE: Judgement[Any] = Judgement(Undecided("no picture was taken"), is_final=False)


class ImagingOptions(AdapterOptions):
    """The options of an imaging adapter, beside its imager's."""

    # Those that are frozen only where they are set, as evaluations were begun without them.
    optional: ClassVar[set[str]] = {"matcher", "detector"}

    matcher: MatcherTable | None = None
    detector: DetectorTable | None = None

    @field_validator("matcher")
    @classmethod
    def _can_decide(cls, choice: MatcherChoice | None) -> MatcherChoice | None:
        if choice and choice.matcher.fuses:
            raise ValueError('this one fuses several samples; use it with adapter = "fused"')
        if choice and choice.lacks_threshold:
            raise ValueError(NO_THRESHOLD)
        return choice

    @model_validator(mode="after")
    def _has_a_judge(self) -> Self:
        if not (self.matcher or self.detector):
            raise ValueError("matcher: is required, or else a detector; add a table with its kind")
        return self

    def frozen(self) -> dict[str, Any]:
        unset = {key for key in self.optional if getattr(self, key) is None}
        return {key: value for key, value in super().frozen().items() if key not in unset}


ImagingOptionsT = TypeVar("ImagingOptionsT", bound=ImagingOptions, covariant=True)


class ImagingAdapter(Adapter[ImagingOptionsT], Enrols, Verifies, DetectsAttacks):
    """The base of imaging adapters. A subclass names its `schema` and its `imager_class`."""

    imager_class: ClassVar[type[Imager[Any]]]
    cures = Cures(
        enrols="give the bench a `matcher`",
        detects_attacks="give the bench a `detector` and no `matcher`",
        flags_attacks="give the bench a `detector`",
        does_both=False,
    )
    imager: Imager[Any]
    _matching: Matching | None = None
    _detecting: Detecting | None = None
    _detector_works = False  # it has given a score in this sitting
    _breakdown: str | None = None  # the detector's last in this ATTEMPT

    def configured_capabilities(self) -> Mapping[type[Capability], bool]:
        matches, detects = bool(self.options.matcher), bool(self.options.detector)
        return {
            Enrols: matches,
            Verifies: matches,
            FlagsAttacks: matches and detects,
            DetectsAttacks: not matches,
        }

    @property
    def device(self) -> str | None:
        return self.imager_class(self.options, self.trace).device

    @property
    def _judges(self) -> list[Matching | Detecting]:
        return [each for each in (self._matching, self._detecting) if each]

    async def open(self) -> Identity:
        matcher, detector = self.options.matcher, self.options.detector
        self.imager = self.imager_class(self.options, self.trace)
        self._matching = Matching(matcher, self.trace) if matcher else None
        self._detecting = Detecting(detector, self.trace) if detector else None
        imager = await self.imager.open()
        facts, simulated = dict(imager.facts), imager.simulated
        for judge in self._judges:
            facts |= await judge.open()
        if matcher:
            simulated |= matcher.matcher.simulated
        if detector:
            simulated |= detector.detector.simulated
            whose = "detector_" if matcher else ""  # an ATTEMPT's score is then the matcher's
            facts |= {whose + key: fact for key, fact in detector.scale.facts().items()}
        return Identity(facts, simulated=simulated)

    async def close(self) -> None:
        async with AsyncExitStack() as closing:
            for each in (self.imager, *self._judges):
                closing.push_async_callback(each.close)

    async def check(self) -> None:
        await self.imager.check()
        for judge in self._judges:
            await judge.check()

    async def arm(self, request: Request) -> None:
        if request.reference is not None and request.template is None:
            raise ReferenceLost
        for judge in self._judges:
            await judge.check()  # nobody presents to one that has gone or changed
        await self.imager.arm()

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        made = await self._first_usable(request, None)
        assert isinstance(made, Template | Undecided)
        return Enrolled(request.pseudonym, made.data) if isinstance(made, Template) else made

    async def verify(self, request: Request) -> Decision | Undecided:
        assert request.template is not None
        made = await self._first_usable(request, request.template)
        assert isinstance(made, Decision | Undecided)
        return made

    async def detect(self, request: Request) -> Detection | Undecided:
        made = await self._first_usable(request, None)
        assert isinstance(made, Detection | Undecided)
        return made

    async def holds(self, reference: str, template: bytes | None) -> bool:
        return template is not None

    async def remove(self, reference: str, template: bytes | None) -> bool:
        return template is not None  # the runner takes it out of the vault

    async def pictures(self) -> AsyncGenerator[Sample | Undecided]:
        """Yields what one presentation gives. The first that the TOE can use is the sample."""
        yield await self.imager.capture()

    async def stills(self, sample: Sample) -> AsyncGenerator[Sample]:
        """Yields what the matcher is to try, in turn, of the last sample that `pictures` gave."""
        yield sample

    async def _first_usable(
        self, request: Request, reference: bytes | None
    ) -> Template | Decision | Detection | Undecided:
        """Judges the first usable sample: the best of several would flatter the TOE or attack."""
        judgement, self._breakdown = NO_PICTURE, None
        async with aclosing(self.pictures()) as pictures:
            async for picture in pictures:
                if isinstance(picture, Undecided):
                    return picture
                request.keep(picture)
                if (judgement := await self._judge(picture, reference)).is_final:
                    break
        # A wrong installation is no non-response. One that is met again after the pause is.
        if self._breakdown and not self._detector_works and request.cue.voids < DOUBTED_BREAKDOWNS:
            raise BenchFault(f"{self._breakdown}, and has given no score yet; check its set-up")
        return judgement.result

    async def _judge(
        self, sample: Sample, reference: bytes | None
    ) -> Judgement[Template | Decision | Detection]:
        if not self._matching:
            return await self._detect(sample)
        matched = await self._match(sample, reference)
        if not self._detecting or isinstance(matched.result, Undecided):
            return matched
        if (task := asyncio.current_task()) and task.cancelling():  # with half a decision
            raise asyncio.CancelledError
        match (detected := await self._detect(sample)).result, matched.result:
            case Detection(bona_fide=True), _:
                return matched
            case Detection(), Decision() as decision:
                return Judgement(replace(decision, accepted=False, attack_detected=True))
            case Detection(), _:
                return Judgement(Undecided("the detector took the enrolment for an attack"))
        return detected

    async def _match(
        self, sample: Sample, reference: bytes | None
    ) -> Judgement[Template | Decision]:
        assert self._matching
        judgement = NO_PICTURE
        async with aclosing(self.stills(sample)) as stills:
            async for still in stills:
                if (judgement := await self._matching.judge(still, reference)).is_final:
                    break
        return judgement

    async def _detect(self, sample: Sample) -> Judgement[Detection]:
        assert self._detecting
        judgement = await self._detecting.judge(sample)
        if not isinstance(judgement.result, Undecided):
            self._detector_works = True
        elif judgement.result.is_malfunction:
            self._breakdown = judgement.result.reason
        return judgement
