"""The wired-up equipment, with a time-out on each call to it."""

import asyncio
import math
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Real
from time import monotonic
from typing import Any, TypeVar, cast

from biorig.errors import BiorigError
from biorig.plugin import (
    AcceptsUnasked,
    Adapter,
    BenchFault,
    Cue,
    Enrols,
    Identity,
    Imager,
    Pause,
    Progress,
)
from biorig.plugin.faults import blamed, yes_or_no
from biorig.plugin.trace import printable
from biorig.runner.control import Control
from biorig.runner.watchdog import TimedOut, Watchdog

T = TypeVar("T")

MAX_REASON_LENGTH = 500
CLOSE_GRACE_S = 0.5


def describe(error: object) -> str:
    """Returns a reason as text that is fit for the journal and a terminal."""
    return printable(str(error)[:MAX_REASON_LENGTH])


async def _opened(device: Adapter[Any] | Imager[Any]) -> Identity:
    """Opens a device, and returns its identity with facts fit for the journal and a terminal."""
    identity = await device.open()
    if not (isinstance(identity, Identity) and isinstance(identity.room, Real | None)):
        raise BenchFault("`open` returned something other than an Identity")
    facts, details = (
        {printable(str(name)): printable(str(text)) for name, text in told.items()}
        for told in (identity.facts, identity.details)
    )
    return replace(identity, facts=facts, details=details)


@dataclass
class LostReferences:
    """The references that a tester has said may be gone from the TOE for good."""

    forgettable: set[str] = field(default_factory=set)
    unconfirmed: set[str] = field(default_factory=set)  # those that the tester is yet to be asked


class Bench:
    """An adapter, its presenter and a witness camera, as the runner calls them."""

    def __init__(
        self, adapter: Adapter[Any], control: Control, witness: Imager[Any] | None = None
    ) -> None:
        self.adapter = adapter
        self.witness = witness
        self.presenter = adapter.presenter
        self.control = control
        self.device_timeout_s: float = adapter.options.device_timeout_s
        self.watchdog = Watchdog(
            control, self.device_timeout_s, lambda: self.presenter.holds_time_outs
        )
        self.accepts_unasked = adapter.can(AcceptsUnasked)
        self.identity: Identity | None = None  # while the device is open
        self.lost = LostReferences()
        self.for_the_journal: Callable[[str], str] = str  # a server cuts its paths out of reasons
        self._touched = False

    async def open(self) -> Identity:
        if simulator := self.presenter.simulator:
            with blamed("the simulator"):
                self.adapter.use_address({simulator.address_option: simulator.address})
        self._touched = True
        try:
            identity = await self.watchdog.call(_opened(self.adapter), self.device_timeout_s)
        except TimedOut:
            raise BenchFault("the device did not open in time; check its power and cable") from None
        if self.witness:
            try:
                camera = await self.watchdog.call(_opened(self.witness), self.device_timeout_s)
            except BenchFault as fault:
                raise BenchFault(f"the witness camera: {fault}") from fault
            identity = replace(identity, simulated=identity.simulated or camera.simulated)
        self.identity = identity
        return identity

    async def close(self) -> None:
        """Closes the devices. It never fails: every result is on disk, and no more can be done."""
        self.identity = None
        if self._touched:
            self._touched = False
            closers = [self.adapter.close, *([self.witness.close] if self.witness else [])]
            for close in closers:
                with suppress(BiorigError):
                    await self.watchdog.call(close(), self.device_timeout_s, CLOSE_GRACE_S)

    async def reopen(self) -> Identity:
        """Opens it again, trying for `reopen_s`, since a cable takes a moment to plug back in."""
        deadline, delay = monotonic() + self.adapter.options.reopen_s, 0.05
        while True:
            await self.close()
            try:
                return await self.open()
            except BenchFault as fault:
                if monotonic() + delay > deadline:
                    raise Pause(f"the device did not come back: {describe(fault)}") from fault
            await self.watchdog.call(asyncio.sleep(delay), math.inf, grace=0)
            delay = min(2 * delay, 1.0)

    async def check(self) -> None:
        await self.watchdog.call(self.adapter.check(), self.device_timeout_s)

    async def has_accepted(self) -> bool:
        asking = cast(AcceptsUnasked, self.adapter).has_accepted(False)
        return await self.watchdog.call(asking, self.device_timeout_s)

    async def holds(self, reference: str, template: bytes | None) -> bool:
        return await self.watchdog.call(self._holds(reference, template), self.device_timeout_s)

    async def _holds(self, reference: str, template: bytes | None) -> bool:
        return yes_or_no("`holds`", await cast(Enrols, self.adapter).holds(reference, template))

    async def remove(self, reference: str, template: bytes | None) -> bool:
        removing = cast(Enrols, self.adapter).remove(reference, template)
        return await self.watchdog.call(removing, self.device_timeout_s)

    async def ready(self, cue: Cue, progress: Progress) -> None:
        await self._wait_for_tester(self.presenter.ready(cue, progress))

    async def measure(self, cue: Cue, what: str, last: str | None) -> str:
        return await self._wait_for_tester(self.presenter.measure(cue, what, last))

    async def was_lost(self, reference: str, owner: str) -> bool:
        return await self._wait_for_tester(cast(Enrols, self.adapter).was_lost(reference, owner))

    async def _wait_for_tester(self, prompt: Coroutine[Any, Any, T]) -> T:
        try:
            return await self.watchdog.call(prompt, math.inf, grace=0)
        except Pause:
            raise
        except BiorigError as error:
            raise Pause(describe(error)) from error
