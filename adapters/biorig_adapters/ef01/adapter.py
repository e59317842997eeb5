"""The adapter for an EF01 module, and which of its failures are the TOE's own."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from biorig.plugin import (
    Adapter,
    BenchFault,
    Decision,
    Enrolled,
    Enrols,
    Identity,
    ReferenceLost,
    Request,
    Undecided,
    Verifies,
)
from biorig_adapters.ef01.connection import Connection, Ef01Options
from biorig_adapters.ef01.library import slot_of
from biorig_drivers.ef01.codes import Code
from biorig_drivers.ef01.frames import Restarted
from biorig_drivers.ef01.link import Refused
from biorig_drivers.ef01.module import PROBE, REFERENCE, Comparison
from biorig_drivers.ef01.verification import Verification
from biorig_drivers.serial_port import LinkError, canonical_port

T = TypeVar("T")

POLL_S = 0.02
LAST_WAIT_S = 1.0  # for a decision, once its call is cancelled


# A bad sample, or the module's own error. Any other refusal is the bench's fault.
_TOE_ERRORS = {
    Code.CAPTURE_FAILED,
    Code.FINGER_TOO_DRY,
    Code.FINGER_TOO_WET,
    Code.NOISY_IMAGE,
    Code.TOO_FEW_FEATURES,
    Code.MERGE_FAILED,
    Code.NO_IMAGE_HELD,
    Code.RESIDUAL_FINGER,
    Code.FLASH_ERROR,
    Code.UNDEFINED_ERROR,
    Code.TIMED_OUT,
    Code.DUPLICATE_FINGER,
    Code.SENSOR_FAULT,
    Code.HARDWARE_FAULT,
    Code.EXECUTION_FAILED,
}


class Ef01Adapter(Adapter[Ef01Options], Enrols, Verifies):
    schema = Ef01Options
    _line: Connection
    _slot: int  # for the enrolment in hand

    @property
    def device(self) -> str:
        return canonical_port(self.options.port)

    async def open(self) -> Identity:
        self._line = Connection()
        return await _as_bench_fault(
            self._line.thread.call(self._line.open, self.options, self.trace)
        )

    async def close(self) -> None:
        closed = self._line.thread.call(self._line.close)
        self._line.thread.stop()
        await asyncio.shield(closed)  # the port is let go even if nobody waits that long

    async def check(self) -> None:
        await _as_bench_fault(self._line.thread.call(self._line.module.parameters))

    async def arm(self, request: Request) -> None:
        await _as_bench_fault(self._arm(request.reference))

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        return await _as_bench_fault(self._or_undecided(request, self._enrol(request)))

    async def verify(self, request: Request) -> Decision | Undecided:
        return await _as_bench_fault(self._or_undecided(request, self._verify(request)))

    async def holds(self, reference: str, template: bytes | None) -> bool:
        return await _as_bench_fault(self._line.thread.call(self._line.load, reference))

    async def remove(self, reference: str, template: bytes | None) -> bool:
        return await _as_bench_fault(self._line.thread.call(self._line.library.remove, reference))

    async def _arm(self, reference: str | None) -> None:
        line = self._line
        if reference is None:
            self._slot = await line.thread.call(line.library.vacancy)
        elif not await self.holds(reference, None):  # which also loads it, for the compare
            raise ReferenceLost
        await self._until_lifted()  # or the last finger would answer for this one

    async def _verify(self, request: Request) -> Decision:
        assert request.reference is not None
        await self._touch(PROBE)
        verification = Verification(self._line.module, slot_of(request.reference))
        deciding = self._line.thread.call(verification.run)
        try:
            matched, score = await asyncio.shield(deciding)
        except asyncio.CancelledError:
            matched, score = await _as_it_stands(verification, deciding)
        if verification.link_failed or not deciding.done():
            request.reopen_afterwards()
        note = "only one of search and compare accepted" if verification.is_split else None
        return Decision(matched, score, note=note)

    async def _enrol(self, request: Request) -> Enrolled:
        line = self._line
        await self._touch(PROBE)
        await request.lift()
        await self._until_lifted()
        await request.present()
        await self._touch(REFERENCE)
        await line.thread.call(line.module.merge)
        announced = await line.thread.call(line.library.reference, self._slot)
        await request.storing(announced)
        return Enrolled(await line.thread.finish(line.library.store, announced))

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
                # A finger on its way off gives these.
                if refusal.code not in (Code.CAPTURE_FAILED, Code.RESIDUAL_FINGER):
                    raise
            await asyncio.sleep(POLL_S)

    async def _or_undecided(self, request: Request, flow: Awaitable[T]) -> T | Undecided:
        """Turns the module's own failure into an ERROR, once it has shown that it is in step."""
        line = self._line
        try:
            return await flow
        except Restarted as restart:
            request.reopen_afterwards()  # it may have woken with other settings
            await line.thread.call(line.module.greet, self.options.password)
            return Undecided(str(restart))
        except Refused as refusal:
            if refusal.code not in _TOE_ERRORS:
                raise
            await line.thread.call(line.module.parameters)
            return Undecided(str(refusal))


async def _as_it_stands(
    verification: Verification, deciding: asyncio.Future[Comparison]
) -> Comparison:
    """Returns the decision so far: the run cannot wait out a failing link, or lose a result."""
    await asyncio.wait([deciding], timeout=LAST_WAIT_S)
    if deciding.done():
        return deciding.result()
    if standing := verification.standing:
        deciding.add_done_callback(lambda late: late.exception())
        return standing
    deciding.cancel()
    raise BenchFault("the module was still deciding")


async def _as_bench_fault(work: Awaitable[T]) -> T:
    try:
        return await work
    except (LinkError, Refused) as error:
        raise BenchFault(str(error)) from error
