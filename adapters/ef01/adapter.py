"""The flows of an EF01 module, and which of its failures are the TOE's own."""

import asyncio
import os
from collections.abc import Awaitable
from typing import Annotated, TypeVar

from pydantic import Field

from adapters.ef01.library import Library, slot_of
from drivers.ef01.codes import Code
from drivers.ef01.frames import DEFAULT_ADDRESS, Restarted
from drivers.ef01.link import Refused
from drivers.ef01.module import PROBE, REFERENCE, Module
from drivers.serial_port import LinkError, SerialPort
from harness.ports import (
    WIRING,
    Adapter,
    AdapterOptions,
    BenchFault,
    Decision,
    Enrolled,
    Identity,
    OwnerThread,
    ReferenceLost,
    Request,
    Seconds,
    Undecided,
)

T = TypeVar("T")

POLL_S = 0.02
SIMULATOR_SYSTEM_ID = 0xB10B  # how biorig's simulator gives itself away, wherever it is plugged in

# A bad sample, or the module's own error. Any other refusal is the bench's fault.
_TOE_ERRORS = {
    Code.CAPTURE_FAILED,
    Code.FINGER_TOO_DRY,
    Code.FINGER_TOO_WET,
    Code.NOISY_IMAGE,
    Code.TOO_FEW_FEATURES,
    Code.MERGE_FAILED,
    Code.NO_IMAGE_HELD,
    Code.FLASH_ERROR,
    Code.TIMED_OUT,
    Code.DUPLICATE_FINGER,
    Code.SENSOR_FAULT,
    Code.HARDWARE_FAULT,
    Code.EXECUTION_FAILED,
}

_Word = Annotated[int, Field(ge=0, le=0xFFFFFFFF)]


class Ef01Options(AdapterOptions):
    port: Annotated[str, Field(min_length=1), WIRING]
    baud: Annotated[int, Field(ge=9600, le=115_200, multiple_of=9600), WIRING] = 57_600
    address: Annotated[_Word, WIRING] = DEFAULT_ADDRESS
    password: Annotated[_Word, Field(repr=False), WIRING] = 0
    reply_timeout_s: Annotated[Seconds, WIRING] = 2


class _Connection:
    """One opening of the port. A thread that hangs is left behind with it."""

    module: Module
    library: Library

    def __init__(self) -> None:
        self.thread = OwnerThread("biorig-ef01")
        self.proven: set[str] = set()  # references found to be ours since it was opened
        self._port: SerialPort | None = None

    def open(self, options: Ef01Options) -> Identity:
        self._port = SerialPort(options.port, options.baud)
        self.module = Module(self._port, options.address, options.reply_timeout_s)
        parameters = self.module.greet(options.password)
        self.library = Library(self.module, parameters.capacity)
        info = self.module.product_info()
        facts = {
            "system_id": f"{parameters.system_id:04X}",
            "capacity": str(parameters.capacity),
            "security_level": str(parameters.security_level),  # the module's threshold
            **(info._asdict() if info else {}),
        }
        simulated = parameters.system_id == SIMULATOR_SYSTEM_ID
        return Identity(facts, len(self.library.free_slots()), simulated)

    def load(self, reference: str) -> bool:
        """Fetching a template takes a tenth of a second or more, so each is proven only once."""
        if reference in self.proven and self.module.load(REFERENCE, slot_of(reference)):
            return True
        if is_ours := self.library.load(reference):
            self.proven.add(reference)
        return is_ours

    def close(self) -> None:
        if self._port:
            self._port.close()


class Ef01Adapter(Adapter[Ef01Options]):
    schema = Ef01Options
    _line: _Connection
    _slot: int  # for the enrolment in hand

    @property
    def device(self) -> str:
        port = self.options.port
        return os.path.realpath(port) if os.path.isabs(port) else port  # noqa: PTH117

    async def open(self) -> Identity:
        self._line = _Connection()
        return await _on_the_bench(self._line.thread.call(self._line.open, self.options))

    async def close(self) -> None:
        closed = self._line.thread.call(self._line.close)
        self._line.thread.stop()
        await asyncio.shield(closed)  # the port is let go even if nobody waits that long

    async def check(self) -> None:
        await _on_the_bench(self._line.thread.call(self._line.module.parameters))

    async def arm(self, request: Request) -> None:
        await _on_the_bench(self._arm(request.reference))

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        return await _on_the_bench(self._or_undecided(self._enrol(request)))

    async def verify(self, request: Request) -> Decision | Undecided:
        assert request.reference is not None
        return await _on_the_bench(self._or_undecided(self._verify(slot_of(request.reference))))

    async def remove(self, reference: str) -> bool:
        return await _on_the_bench(self._line.thread.call(self._line.library.remove, reference))

    async def _arm(self, reference: str | None) -> None:
        line = self._line
        if reference is None:
            self._slot = await line.thread.call(line.library.vacancy)
        elif not await line.thread.call(line.load, reference):
            raise ReferenceLost(f"slot {slot_of(reference)} no longer holds the template enrolled")
        await self._until_lifted()  # or the last finger would answer for this one

    async def _verify(self, slot: int) -> Decision:
        await self._touch(PROBE)
        comparison = await self._line.thread.finish(self._line.module.verify, slot)
        return Decision(comparison.matched, comparison.score)

    async def _enrol(self, request: Request) -> Enrolled:
        line = self._line
        await self._touch(PROBE)
        await request.lift()
        await self._until_lifted()
        await request.present()
        await self._touch(REFERENCE)
        await line.thread.call(line.module.merge)
        await request.storing(await line.thread.call(line.library.reference, self._slot))
        return Enrolled(await line.thread.finish(line.library.store, self._slot))

    async def _touch(self, buffer: int) -> None:
        line = self._line
        while not await line.thread.call(line.module.capture):  # noqa: ASYNC110 (it can only be polled)
            await asyncio.sleep(POLL_S)
        await line.thread.call(line.module.extract, buffer)

    async def _until_lifted(self) -> None:
        while True:
            try:
                if not await self._line.thread.call(self._line.module.capture):
                    return
            except Refused as refusal:
                if refusal.code != Code.CAPTURE_FAILED:  # which a finger on its way off gives
                    raise
            await asyncio.sleep(POLL_S)

    async def _or_undecided(self, flow: Awaitable[T]) -> T | Undecided:
        """An ERROR counts against the TOE, so the module must then show that it is in step."""
        line = self._line
        try:
            return await flow
        except Restarted as restart:
            await line.thread.call(line.module.greet, self.options.password)
            return Undecided(str(restart))
        except Refused as refusal:
            if refusal.code not in _TOE_ERRORS:
                raise
            await line.thread.call(line.module.parameters)
            return Undecided(str(refusal))


async def _on_the_bench(work: Awaitable[T]) -> T:
    try:
        return await work
    except (LinkError, Refused) as error:
        raise BenchFault(str(error)) from error
