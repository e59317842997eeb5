"""Calls an adapter in the order that the runner does, and notes what would be journalled."""

import asyncio
from collections.abc import Coroutine
from itertools import count
from typing import Any, TypeVar

from biorig.plugin import (
    Adapter,
    BenchFault,
    Cue,
    Decision,
    Enrolled,
    Identity,
    Pause,
    Place,
    Presentation,
    Role,
    Simulator,
    Undecided,
)
from biorig.testing.request import StagedRequest
from biorig.testing.rig import Rig, Table

T = TypeVar("T")

MAX_ATTEMPTS = 3  # a working TOE may find a sample of no use
PSEUDONYMS = ("s-0123456789abcdef", "s-fedcba9876543210")


class Breach(AssertionError):
    """The adapter does something that the runner cannot work with."""


class TimeUp(Breach):
    """A call gave way when its time was up. Some checks expect that."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Breach(otherwise)


class Sitting:
    """A SUBJECT is 0 or 1, its position in the rig's crew."""

    adapter: Adapter[Any]

    def __init__(self, rig: Rig, simulator: Simulator[Any] | None) -> None:
        self.rig = rig
        self.simulator = simulator
        self.presenter = rig.presenter(simulator)
        self.references: dict[int, str] = {}
        self.templates: dict[str, bytes] = {}
        self.journalled: list[str] = []
        self._trials = count(1)
        self._answered = 0
        self._touched = False
        self.make()

    def make(self, changes: Table | None = None) -> None:
        """A new adapter, as after a restart of the program."""
        kind, options = self.rig.adapter_class(), {**self.rig.options, **self._address()}
        self.adapter = kind(
            kind.schema.model_validate(options | {**(changes or {})}), self.presenter
        )
        self.adapter.templates = self.templates

    def _address(self) -> dict[str, str]:
        return {self.simulator.address_option: self.simulator.address} if self.simulator else {}

    async def open(self, seconds: float | None = None, *, rewire: bool = True) -> Identity:
        if rewire:
            self.adapter.options = self.adapter.options.model_copy(update=self._address())
        self._touched, self.adapter.wants_reopening = True, False
        identity = await self.call(self.adapter.open(), seconds)
        require(isinstance(identity, Identity), f"`open` returned {identity!r}, not an Identity")
        self.journalled += map(str, identity.facts.values())
        return identity

    async def close(self) -> None:
        if self._touched:
            self._touched = False
            await self.call(self.adapter.close())

    async def reopen(self) -> Identity:
        await self.close()
        return await self.open()

    async def call(self, work: Coroutine[Any, Any, T], seconds: float | None = None) -> T:
        """As under the runner, a result that comes after the cancellation stands."""
        patience = self.adapter.options.device_timeout_s
        name, task = getattr(work, "__name__", "a call"), asyncio.create_task(work)
        await asyncio.wait([task], timeout=patience if seconds is None else seconds)
        if task.cancel():
            await asyncio.wait([task], timeout=patience)
            require(task.done(), f"`{name}` did not give way within device_timeout_s of a cancel")
            if task.cancelled():
                raise TimeUp(f"`{name}` did not end in time")
        try:
            return task.result()
        except (BenchFault, Pause) as failure:
            self.journalled.append(str(failure))
            raise
        finally:
            self.journalled += (line.text for line in self.adapter.trace.take())

    def request(self, subject: int, claim: int | None = None) -> StagedRequest:
        """Without a claim, an enrolment."""
        crew, is_mated = self.rig.crew, claim in (None, subject)
        role = Role.ENROLMENT if claim is None else Role.TRIAL
        claimed = None if claim is None or is_mated else crew[claim]
        place = Place("contract", "bench", crew[subject], role, next(self._trials), 1, claimed)
        shown = Presentation.MATED if is_mated else Presentation.NON_MATED
        cue = Cue(place, shown, self.rig.modality, None, "", place.trial, MAX_ATTEMPTS, 0)
        reference = None if claim is None else self.references[claim]
        return StagedRequest(self.presenter, cue, PSEUDONYMS[subject], reference, self._answered)

    async def attempt(
        self, request: StagedRequest, seconds: float | None = None
    ) -> Decision | Enrolled | Undecided:
        adapter = self.adapter
        if adapter.wants_reopening:
            await self.reopen()
        await request.lift()
        await self.call(adapter.arm(request), adapter.options.timeout_s)
        await request.present()
        is_enrolment = request.reference is None
        work = adapter.enrol(request) if is_enrolment else adapter.verify(request)
        result = await self.call(work, seconds or adapter.options.timeout_s)
        self._answered += not is_enrolment
        require(
            isinstance(result, (Enrolled if is_enrolment else Decision, Undecided)),
            f"the adapter returned {result!r}, which is not one of its results",
        )
        assert isinstance(result, Decision | Enrolled | Undecided)
        self.journalled.append(result.reference if isinstance(result, Enrolled) else repr(result))
        return result

    async def whatever_comes(self, request: StagedRequest, seconds: float = 0) -> Decision | None:
        """A brief ATTEMPT that may end in any way, and is recovered from as the runner would."""
        try:
            result = await self.attempt(request, seconds or self.rig.settle_s)
        except TimeUp:
            try:
                await self.call(self.adapter.check())
            except (BenchFault, Pause):
                await self.reopen()
        except (BenchFault, Pause):
            await self.reopen()
        else:
            return result if isinstance(result, Decision) else None
        return None

    async def enrol(self, subject: int) -> StagedRequest:
        for _ in range(MAX_ATTEMPTS):
            result = await self.attempt(request := self.request(subject))
            if isinstance(result, Enrolled):
                taken = result.reference in self.references.values()
                require(not taken, "two SUBJECTs got one reference")
                self.references[subject] = result.reference
                if result.template is not None:
                    self.templates[result.reference] = result.template
                return request
        raise Breach(f"a SUBJECT could not enrol: {result!r}")

    async def verify(self, subject: int, claim: int) -> Decision:
        for _ in range(MAX_ATTEMPTS):
            result = await self.attempt(self.request(subject, claim))
            if isinstance(result, Decision):
                return result
        raise Breach(f"a presentation got no decision: {result!r}")

    async def recognises(self, subject: int) -> bool:
        decision = await self.verify(subject, subject)
        return decision.accepted and not decision.as_somebody_else

    async def remove(self, reference: str) -> bool:
        found = await self.call(self.adapter.remove(reference))
        self.templates.pop(reference, None)
        return found
