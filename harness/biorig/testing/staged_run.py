"""Calls an adapter on its author's rig as the runner does, and notes what would be journalled."""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from biorig.plugin import (
    Adapter,
    BenchFault,
    Cue,
    Decision,
    Detection,
    Enrolled,
    Enrols,
    Identity,
    Options,
    Part,
    Pause,
    Place,
    Presentation,
    Presenter,
    Role,
    Sample,
    Simulator,
    Undecided,
)
from biorig.plugin.adapter import RESULTS
from biorig.plugin.base import find, usable
from biorig.plugin.request import Task
from biorig.plugin.sample import SIGNATURES, StreamedSample

Table = Mapping[str, Any]

T = TypeVar("T")

MAX_ATTEMPTS = 3  # a working TOE may find a sample of no use
PSEUDONYMS = ("s-0123456789abcdef", "s-fedcba9876543210")


def _simulated_crew(simulator: Simulator[Any] | None) -> Presenter[Any]:
    return Presenter(Options(), simulator)


@dataclass(frozen=True)
class Rig:
    """The adapter under test, with its options and what presents to it."""

    adapter: str | type[Adapter[Any]]  # its entry point's name, or its class
    options: Table = field(default_factory=dict)  # as under [bench]
    # The table for the simulator of the adapter's name, or a simulator that is not yet started.
    simulator: Table | Simulator[Any] | None = None
    presenter: Callable[[Simulator[Any] | None], Presenter[Any]] = _simulated_crew
    absent: Table | None = None  # options by which the device cannot be reached
    crew: tuple[str, str] = ("Crew-Member-One", "Crew-Member-Two")
    modality: str = "fingerprint"
    species: str = "print"  # of the ARTEFACT that a TOE which detects attacks must catch
    settle_s: float = 0.3  # in which the TOE would have decided, had anybody presented
    stall_s: float = 2.0  # an event loop that stands still for this long is blocked

    def adapter_class(self) -> type[Adapter[Any]]:
        if isinstance(self.adapter, str):
            return find(Adapter, self.adapter)
        return usable(Adapter, self.adapter, self.adapter.__name__)

    def make_simulator(self) -> Simulator[Any] | None:
        if not isinstance(self.simulator, Mapping):
            return self.simulator
        if not isinstance(self.adapter, str):
            raise TypeError("a simulator's table needs the adapter's name; or give a Simulator")
        kind = find(Simulator, self.adapter)
        return kind(kind.schema.model_validate(dict(self.simulator)))


class Breach(AssertionError):
    """The adapter does something that the runner cannot work with."""


class TimeUp(Breach):
    """A call gave way when its time was up. Some checks expect that."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Breach(otherwise)


@dataclass
class StagedRequest:
    """The Request that an adapter gets from the suite."""

    run: "StagedRun"
    task: Task
    cue: Cue
    pseudonym: str
    reference: str | None
    template: bytes | None
    answered: int
    nobody_comes: bool = False
    storing_fails: bool = False
    announced: list[str] = field(default_factory=list)

    @property
    def references(self) -> Collection[str]:
        return self.run.references.values()

    async def lift(self) -> None:
        await self.run.presenter.lift()

    async def present(self) -> None:
        if not self.nobody_comes:
            await self.run.presenter.present(self.cue)

    async def storing(self, reference: str) -> None:
        self.announced.append(reference)
        if self.storing_fails:
            raise BenchFault("this ATTEMPT is over")

    async def decided(self, decision: Decision) -> None:
        self.run.journalled.append(repr(decision))

    def deduct(self, seconds: float) -> None:
        """Drops it: no duration is taken here."""

    def keep(self, sample: Sample | StreamedSample) -> None:
        sample = sample.whole() if isinstance(sample, StreamedSample) else sample
        require(isinstance(sample, Sample), '`keep` takes a Sample(data, "image/png") or the like')
        assert isinstance(sample, Sample)
        is_as_named = sample.is_printable or sample.media_type not in SIGNATURES
        require(is_as_named, f"the sample is no {sample.media_type}, though it says so")

    def keep_part(self, part: Part) -> None:
        self.run.journalled.append(repr(part))

    def keep_note(self, text: str, transaction: str | None = None) -> None:
        """Drops it: a note is sealed, so it may hold anything."""

    def reopen_afterwards(self) -> None:
        self.run.must_reopen = True


class StagedRun:
    """Stands in for the runner. A SUBJECT is 0 or 1, its position in the rig's crew.

    `task` is how the TOE is asked to tell the genuine presentation from the other: to verify
    SUBJECT 0 and a stranger, or to detect SUBJECT 0 and an ARTEFACT.
    """

    adapter: Adapter[Any]

    def __init__(self, rig: Rig, simulator: Simulator[Any] | None, task: Task = "verify") -> None:
        self.rig = rig
        self.task = task
        self.simulator = simulator
        self.presenter = rig.presenter(simulator)
        self.references: dict[int, str] = {}
        self.templates: dict[str, bytes] = {}
        self.journalled: list[str] = []
        self.must_reopen = False
        self._trials = count(1)
        self._answered = 0
        self._touched = False
        self.make()

    def make(self, changes: Table | None = None) -> None:
        """Makes a new adapter, as after a restart of the program."""
        kind, options = self.rig.adapter_class(), {**self.rig.options, **self._address()}
        self.adapter = kind(
            kind.schema.model_validate(options | {**(changes or {})}), self.presenter
        )

    def _address(self) -> dict[str, str]:
        return {self.simulator.address_option: self.simulator.address} if self.simulator else {}

    async def open(self, seconds: float | None = None, *, rewire: bool = True) -> Identity:
        if rewire:
            self.adapter.use_address(self._address())
        self._touched, self.must_reopen = True, False
        identity = await self.call(self.adapter.open(), seconds)
        require(isinstance(identity, Identity), f"`open` returned {identity!r}, not an Identity")
        self.journalled += map(str, [*identity.facts.values(), *identity.details.values()])
        return identity

    async def close(self) -> None:
        if self._touched:
            self._touched = False
            await self.call(self.adapter.close())

    async def reopen(self) -> Identity:
        await self.close()
        return await self.open()

    async def call(self, work: Coroutine[Any, Any, T], seconds: float | None = None) -> T:
        """Times a call out. As under the runner, a result after the cancellation stands."""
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
        """Returns a request to verify a SUBJECT or, without a claim, to enrol them."""
        crew, is_mated = self.rig.crew, claim in (None, subject)
        role = Role.ENROLMENT if claim is None else Role.TRIAL
        claimed = None if claim is None or is_mated else crew[claim]
        place = Place("contract", "bench", crew[subject], role, next(self._trials), 1, claimed)
        shown = Presentation.MATED if is_mated else Presentation.NON_MATED
        cue = Cue(place, shown, self.rig.modality, None, "", place.trial, MAX_ATTEMPTS, 0)
        reference = None if claim is None else self.references[claim]
        task: Task = "enrol" if claim is None else "verify"
        template = self.templates.get(reference or "")
        return StagedRequest(
            self, task, cue, PSEUDONYMS[subject], reference, template, self._answered
        )

    def probe(self, genuine: bool, *, nobody_comes: bool = False) -> StagedRequest:
        """Returns a request that the TOE must accept if it is `genuine`, and otherwise reject."""
        if self.task == "verify":
            request = self.request(0 if genuine else 1, 0)
        else:
            request = self.request(0)
            request.task, cue = self.task, request.cue
            cue.place = replace(cue.place, role=Role.TRIAL)
            cue.presentation = Presentation.BONA_FIDE
            if not genuine:
                cue.presentation, cue.species = Presentation.PRESENTATION_ATTACK, self.rig.species
        request.nobody_comes = nobody_comes
        return request

    async def begin(self) -> Identity:
        """Opens the device and, to verify, enrols SUBJECT 0."""
        identity = await self.open()
        if self.task == "verify":
            self.journalled += (await self.enrol(0)).announced
        return identity

    async def attempt(
        self, request: StagedRequest, seconds: float | None = None
    ) -> Decision | Enrolled | Undecided:
        """Makes one ATTEMPT. A time-out raises TimeUp."""
        adapter = self.adapter
        if self.must_reopen:
            await self.reopen()
        await request.lift()
        await self.call(adapter.arm(request), adapter.options.timeout_s)
        await request.present()
        work = getattr(adapter, request.task)(request)
        result: Decision | Detection | Enrolled | Undecided
        result = await self.call(work, seconds or adapter.options.timeout_s)
        self._answered += request.task != "enrol"
        require(
            isinstance(result, RESULTS[request.task]),
            f"the adapter returned {result!r}, which is not one of its results",
        )
        result = result.as_decision() if isinstance(result, Detection) else result
        self.journalled.append(result.reference if isinstance(result, Enrolled) else repr(result))
        return result

    async def whatever_comes(self, request: StagedRequest, seconds: float = 0) -> Decision | None:
        """Makes a brief ATTEMPT that may end in any way, and recovers as the runner would."""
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
        return await self._decision(lambda: self.request(subject, claim))

    async def accepts(self, genuine: bool) -> bool:
        """Returns whether the TOE accepts a `probe`."""
        return (await self._decision(lambda: self.probe(genuine))).accepted

    async def _decision(self, request: Callable[[], StagedRequest]) -> Decision:
        for _ in range(MAX_ATTEMPTS):
            result = await self.attempt(request())
            if isinstance(result, Decision):
                return result
        raise Breach(f"a presentation got no decision: {result!r}")

    async def recognises(self, subject: int) -> bool:
        decision = await self.verify(subject, subject)
        return decision.accepted and not decision.as_somebody_else

    async def holds(self, reference: str) -> bool:
        template = self.templates.get(reference)
        return await self.call(cast(Enrols, self.adapter).holds(reference, template))

    async def remove(self, reference: str) -> bool:
        template = self.templates.pop(reference, None)
        return await self.call(cast(Enrols, self.adapter).remove(reference, template))
