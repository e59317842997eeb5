"""One part of a fused bench. It is driven and timed out as the runner would, were it alone."""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Mapping
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any, TypeVar, cast

from msgspec import json, msgpack

from biorig.plugin import (
    TIME_OUT,
    AcceptsUnasked,
    Adapter,
    AdapterOptions,
    BenchFault,
    Decision,
    Enrolled,
    Enrols,
    Identity,
    Imager,
    Offering,
    Options,
    Part,
    Pause,
    Presenter,
    ReferenceLost,
    Request,
    Sample,
    Trace,
    Undecided,
)
from biorig.plugin.adapter import perform
from biorig.plugin.faults import abandon, contained
from biorig.plugin.request import Task
from biorig.plugin.sample import StreamedSample, checked_sample

T = TypeVar("T")

LOOK_EVERY_S = 0.05
LAST_WAIT_S = 1.5  # for a part to give way once the run is stopping; the runner waits for 2 s


def join_references(references: Mapping[str, str]) -> str:
    """Returns a fused reference, which names one for each modality. Its template holds theirs."""
    return json.encode(references).decode()


def split_references(reference: str) -> dict[str, str]:
    return json.decode(reference, type=dict[str, str])


def join_templates(templates: Mapping[str, bytes]) -> bytes | None:
    return msgpack.encode(templates) if templates else None


def split_templates(template: bytes | None) -> dict[str, bytes]:
    return msgpack.decode(template, type=dict[str, bytes]) if template else {}


class ImagerPartOptions(AdapterOptions):
    kind: Callable[[Options, Trace], Imager[Any]]
    imager: Options


class ImagerPart(Adapter[ImagerPartOptions]):
    """An imager as an adapter. Its `enrol` hands a picture to `request.keep`, and no more."""

    _imager: Imager[Any]

    def frozen(self) -> dict[str, Any]:
        return {"timeout_s": self.options.timeout_s, **self._made().frozen()}

    @property
    def device(self) -> str | None:
        return self._made().device

    def use_address(self, address: Mapping[str, str]) -> None:
        imager = self.options.imager.model_copy(update=address)
        self.options = self.options.model_copy(update={"imager": imager})

    async def open(self) -> Identity:
        self._imager = self._made()
        return await self._imager.open()

    async def close(self) -> None:
        await self._imager.close()

    async def check(self) -> None:
        await self._imager.check()

    async def arm(self, request: Request) -> None:
        await self._imager.arm()

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        if isinstance(picture := await self._imager.capture(), Undecided):
            return picture
        request.keep(picture)
        return Enrolled(request.pseudonym)

    def _made(self) -> Imager[Any]:
        return self.options.kind(self.options.imager, self.trace)


@dataclass(frozen=True)
class PartChoice:
    kind: str
    adapter: Callable[..., Adapter[Any]]
    options: AdapterOptions


class _TimeUp(BenchFault):
    """The call gave way when its time was up."""


class _PartPresenter(Presenter[Options]):
    """Tells the tester which part is asking."""

    def __init__(self, modality: str, presenter: Presenter[Options]) -> None:
        super().__init__(presenter.options, presenter.simulator)
        self.attended = presenter.attended
        self._modality, self._presenter = modality, presenter

    async def ask(self, question: str, choices: Mapping[str, str]) -> str:
        return await self._presenter.ask(f"{self._modality}: {question}", choices)

    async def ask_score(self, question: str) -> str:
        return await self._presenter.ask_score(f"{self._modality}: {question}")

    async def ask_untimed(self, question: str, choices: Mapping[str, str]) -> str:
        return await self._presenter.ask_untimed(f"{self._modality}: {question}", choices)


class _PartTrace(Trace):
    def __init__(self, modality: str, whole: Trace) -> None:
        super().__init__()
        self._modality, self._whole = modality, whole

    def __call__(self, text: str) -> None:
        self._whole(f"{self._modality}: {text}")


class Subsystem:
    def __init__(
        self, modality: str, choice: PartChoice, presenter: Presenter[Options], trace: Trace
    ) -> None:
        self.modality = modality
        self.kind = choice.kind
        self.adapter = choice.adapter(choice.options, _PartPresenter(modality, presenter))
        self.adapter.trace = _PartTrace(modality, trace)
        self._presenter = presenter
        self._is_touched = False
        self._allowed_s = self._deadline = 0.0

    async def open(self) -> Identity:
        self._is_touched = True
        return await self.call(self.adapter.open())

    async def close(self) -> None:
        if self._is_touched:
            self._is_touched = False
            await self.call(self.adapter.close())

    async def holds(self, reference: str, template: bytes | None) -> bool:
        return await self.call(cast(Enrols, self.adapter).holds(reference, template))

    async def remove(self, reference: str, template: bytes | None) -> bool:
        return await self.call(cast(Enrols, self.adapter).remove(reference, template))

    async def has_accepted(self, beyond_one: bool) -> bool:
        return await self.call(cast(AcceptsUnasked, self.adapter).has_accepted(beyond_one))

    def allow(self, seconds: float) -> None:
        self._allowed_s, self._deadline = seconds, monotonic() + seconds

    async def call(self, work: Coroutine[Any, Any, T], seconds: float | None = None) -> T:
        """Times a call out. A late result stands, also when the caller has been cancelled."""
        patience = self.adapter.options.device_timeout_s
        task, cancelled = contained(work), None
        self.allow(seconds or patience)
        try:
            while not task.done() and monotonic() < self._deadline:
                await asyncio.wait([task], timeout=LOOK_EVERY_S)
                if self._presenter.holds_time_outs:
                    self.allow(self._allowed_s)
        except asyncio.CancelledError as stop:
            cancelled, patience = stop, min(patience, LAST_WAIT_S)
        if gave_up := not task.done():
            abandon(task)
            await asyncio.wait([task], timeout=patience)
        if task.done() and not task.cancelled():
            return self._result(task)
        if not (task.done() and gave_up):
            raise BenchFault(f"{self.modality}: the device call hangs, or cancelled itself")
        raise cancelled or _TimeUp(f"{self.modality}: no answer in time")

    def _result(self, task: asyncio.Task[T]) -> T:
        try:
            return task.result()
        except ReferenceLost:
            raise
        except (BenchFault, Pause) as failure:
            kind = Pause if isinstance(failure, Pause) else BenchFault
            raise kind(f"{self.modality}: {failure}") from failure


class Turn:
    """One part's share of an ATTEMPT. It is the Request that this part gets."""

    def __init__(
        self,
        part: Subsystem,
        whole: Request,
        reference: str | None = None,
        template: bytes | None = None,
    ) -> None:
        self.task: Task = "enrol" if reference is None else "verify"
        offering = whole.cue.modalities.get(part.modality, Offering.GENUINE)
        self.cue = replace(whole.cue, modality=part.modality, modalities={part.modality: offering})
        self.pseudonym, self.answered = whole.pseudonym, whole.answered
        self.reference, self.template = reference, template
        self.part = part
        self.announced: list[str] = []
        self.sample: Sample | None = None
        self.must_reopen = False
        self._whole = whole
        self._is_parts_turn = True

    @property
    def references(self) -> Collection[str]:
        fused, modality = map(split_references, self._whole.references), self.part.modality
        return [each[modality] for each in fused if modality in each]

    async def lift(self) -> None:
        self._is_parts_turn = False
        await self._whole.lift()

    async def present(self) -> None:
        self._is_parts_turn = False
        await self._whole.present()
        self._is_parts_turn = True
        self.part.allow(self.part.adapter.options.timeout_s)

    async def storing(self, reference: str) -> None:
        self._is_parts_turn = False
        self.announced.append(reference)
        await self._whole.storing(join_references({self.part.modality: reference}))

    async def decided(self, decision: Decision) -> None:
        """Drops it: one part's decision is not the TOE's."""

    def deduct(self, seconds: float) -> None:
        """Drops it: another part may have been at work meanwhile."""

    def keep(self, sample: Sample | StreamedSample) -> None:
        self.sample = checked_sample(sample)

    def keep_part(self, part: Part) -> None:
        """Drops it: the whole bench records one result for each of its parts."""

    def keep_note(self, text: str, transaction: str | None = None) -> None:
        self._whole.keep_note(text, transaction)

    def reopen_afterwards(self) -> None:
        self.must_reopen = True
        self._whole.reopen_afterwards()

    async def arm(self) -> None:
        self._whole.cue = self.cue
        await self._call(self.part.adapter.arm(self))

    async def begin(self) -> None:
        """Lifts, arms and presents, as the runner does for the first turn."""
        await self._call(self.lift())
        await self.arm()
        await self._call(self.present())

    async def result(self) -> Decision | Enrolled | Undecided:
        """Returns the part's result. A time-out is its ERROR only in its turn, and if healthy."""
        part = self.part
        self._is_parts_turn = True
        try:
            return await self._call(perform(part.adapter, self))
        except _TimeUp:
            if not self._is_parts_turn:
                raise
            await part.call(part.adapter.check())
            return Undecided(TIME_OUT)

    async def _call(self, work: Coroutine[Any, Any, T]) -> T:
        return await self.part.call(work, self.part.adapter.options.timeout_s)


def give_way_if_cancelled() -> None:
    """Raises a cancellation that a late result swallowed, so that nobody is asked to present."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
