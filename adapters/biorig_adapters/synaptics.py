"""The adapter for a Synaptics sensor, and which of its failures are the TOE's own."""

import asyncio
from collections.abc import Awaitable, Callable
from secrets import token_hex
from time import monotonic
from typing import Any, TypeVar

from biorig.plugin import (
    Adapter,
    AdapterOptions,
    BenchFault,
    Decision,
    Enrolled,
    Enrols,
    FlagsAttacks,
    Identity,
    Pause,
    ReferenceLost,
    Request,
    Undecided,
    Verifies,
)
from biorig.plugin.capabilities import RemembersAccepts
from biorig_adapters.usb_connection import UsbConnection, UsbOptions
from biorig_drivers.synaptics import MODELS, Code, Link, Matched, Refused, Result, Sensor, Stored
from biorig_drivers.usb_bus import is_simulated

T = TypeVar("T")

POLL_S = 0.1
SETTLE_S = 0.1  # for a finger that is there before the prompt to be reported
SIMULATED_SETTLE_S = 0.001  # a simulator reports it at once
LAST_WAIT_S = 1.0  # for a decision, once its call is cancelled
MAX_TOUCHES = 40  # of an enrolment; the sensor needs about eight

_BAD_SAMPLES = {Code.BAD_TOUCH, Code.BAD_IMAGE, Code.ENROLMENT_FAILED, Code.ALREADY_ENROLLED}
_BAD_MESSAGES = {Code.CORRUPT_MESSAGE, Code.INVALID_PARAMETER, Code.UNKNOWN_MESSAGE}  # of ours


class SynapticsOptions(UsbOptions, AdapterOptions):
    """The reader's keys, and those of every adapter."""


class SynapticsAdapter(Adapter[SynapticsOptions], Enrols, Verifies, FlagsAttacks, RemembersAccepts):
    schema = SynapticsOptions
    _line: UsbConnection
    _sensor: Sensor
    _user: str  # of the current ATTEMPT

    @property
    def device(self) -> str:
        return f"usb:{self.options.device or 'synaptics'}"

    async def open(self) -> Identity:
        self._line = UsbConnection(self.options.device)
        usb = await self._line.open("Synaptics sensor", MODELS)
        self._sensor = Sensor(Link(usb, self.options.reply_timeout_s, self.trace))
        await self._call(usb.reset)
        return self._line.identity((await self._call(self._sensor.greet))._asdict())

    async def close(self) -> None:
        def farewell() -> None:
            self._sensor.cancel()
            self._sensor.power_down()

        await self._line.close(farewell)

    async def check(self) -> None:
        await self._call(self._sensor.link.version)

    async def arm(self, request: Request) -> None:
        sensor = self._sensor
        # Random, so that it is nobody else's: the sensor's store is shared, and cannot be listed.
        self._user = request.reference or f"biorig-{token_hex(12)}"
        begin = sensor.begin_verification if request.reference else sensor.begin_enrolment
        if not request.reference:
            await request.storing(self._user)  # the sensor stores it without asking again
        settle_s = SIMULATED_SETTLE_S if is_simulated(self.options.device) else SETTLE_S
        while True:
            while sensor.link.finger_down:  # or the last finger would answer for this one
                await self._call(sensor.poll, POLL_S)
            await self._call(begin, self._user.encode())
            if await self._call(sensor.is_untouched, settle_s):
                return
            await self._call(sensor.cancel)
            if isinstance(sensor.result, Matched):
                self.remember_accept()
            elif isinstance(sensor.result, Refused):
                _pause_for(sensor.result)

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        match await self._to_its_end(request, self._touches(request)):
            case Stored(user) if user == self._user.encode():
                return Enrolled(self._user)
            case Refused() as refusal:
                return _undecided(request, refusal)
            case None:
                return Undecided(f"the sensor was not content with {MAX_TOUCHES} touches")
        raise BenchFault("the sensor confirmed the enrolment of another user")

    async def verify(self, request: Request) -> Decision | Undecided:
        result = await self._to_its_end(request, self._touch())
        if isinstance(result, Matched):
            return Decision(True, result.score, as_somebody_else=result.user != self._user.encode())
        assert isinstance(result, Refused)
        if result.code in (Code.NO_MATCH, Code.SPOOF):
            return Decision(False, attack_detected=result.code == Code.SPOOF)
        return _undecided(request, result)

    async def holds(self, reference: str, template: bytes | None) -> bool:
        try:
            await self._call(self._sensor.begin_verification, reference.encode())
        except ReferenceLost:
            return False
        await self._call(self._sensor.cancel)
        return True

    async def remove(self, reference: str, template: bytes | None) -> bool:
        await self._call(self._sensor.cancel)
        return await self._call(self._sensor.delete, reference.encode())

    async def _touch(self) -> None:
        while not self._sensor.result:
            await self._call(self._sensor.poll, POLL_S)

    async def _touches(self, request: Request) -> None:
        sensor, touches, wants_another = self._sensor, 0, False
        while not sensor.result and touches < MAX_TOUCHES:
            if wants_another and not sensor.link.finger_down:
                wants_another = False
                await request.present()
            progress = await self._call(sensor.poll, POLL_S)
            if progress and progress.percent < 100:
                touches, wants_another = touches + 1, True
                await request.lift()

    async def _to_its_end(self, request: Request, flow: Awaitable[None]) -> Result | None:
        """Awaits an operation, and stops it if it still runs. A decision that it reached stands."""
        sensor = self._sensor
        try:
            await flow
        except asyncio.CancelledError:
            await self._stop(request)
            if not _is_about_the_sample(sensor.result):  # but about our stopping it
                raise
        else:
            await self._stop(request)  # a general error need not have ended the operation
        return sensor.result

    async def _stop(self, request: Request) -> None:
        try:
            if self._sensor.is_running or not self._sensor.result:
                await self._call(_stop, self._sensor)
        except BenchFault:
            if not _is_about_the_sample(self._sensor.result):
                raise
            request.reopen_afterwards()

    async def _call(self, function: Callable[..., T], *args: Any) -> T:
        """Calls the sensor. A refused command has had no sample, so it is never the TOE's ERROR."""
        try:
            return await self._line.call(function, *args)
        except Refused as refusal:
            _pause_for(refusal)
            raise BenchFault(str(refusal)) from refusal


def _undecided(request: Request, refusal: Refused) -> Undecided:
    _pause_for(refusal)
    if refusal.code in _BAD_MESSAGES:
        raise BenchFault(f"{refusal}; check its cable")
    if refusal.code not in _BAD_SAMPLES:
        request.reopen_afterwards()
    return Undecided(str(refusal))


def _stop(sensor: Sensor) -> None:
    deadline = monotonic() + LAST_WAIT_S
    while sensor.has_captured and sensor.is_running and monotonic() < deadline:
        sensor.poll(POLL_S)
    sensor.cancel()


def _is_about_the_sample(result: Result | None) -> bool:
    if isinstance(result, Refused):
        return result.code in {Code.NO_MATCH, Code.SPOOF, *_BAD_SAMPLES}
    return result is not None


def _pause_for(refusal: Refused) -> None:
    if refusal.is_unknown_user:
        raise ReferenceLost
    if refusal.code == Code.STORE_FULL:
        raise Pause("the sensor's store is full; delete templates with the tool that enrolled them")
