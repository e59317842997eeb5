"""The adapter for a TOE that is an imager and a matcher. The host keeps the templates."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, ClassVar, TypeVar

from pydantic import field_validator

from biorig.plugin import (
    Adapter,
    AdapterOptions,
    Decision,
    Enrolled,
    Enrols,
    Identity,
    Imager,
    ReferenceLost,
    Request,
    Sample,
    Template,
    Undecided,
    Verifies,
)
from biorig.plugin.matcher import MatcherChoice, MatcherTable
from biorig_adapters.imaging.matching import Matching


class ImagingOptions(AdapterOptions):
    """The options of an imaging adapter, beside its imager's."""

    matcher: MatcherTable

    @field_validator("matcher")
    @classmethod
    def _takes_one_sample(cls, choice: MatcherChoice) -> MatcherChoice:
        if choice.matcher.fuses:
            raise ValueError('this one fuses several samples; use it with adapter = "fused"')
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
                result, is_final = await self._matching.judge(picture.data, reference)
                if is_final:
                    break
        return result
