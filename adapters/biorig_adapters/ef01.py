"""The adapter for an EF01 module: its templates in flash, and which failures are the TOE's own."""

import asyncio
from collections.abc import Awaitable
from hashlib import sha256
from typing import Annotated, TypeVar

from pydantic import Field

from biorig.plugin import (
    WIRING,
    Adapter,
    AdapterOptions,
    BenchFault,
    Decision,
    Enrolled,
    Enrols,
    Identity,
    OwnerThread,
    Pause,
    ReferenceLost,
    Request,
    Seconds,
    Trace,
    Undecided,
    Verifies,
)
from biorig.plugin.faults import as_bench_fault
from biorig_drivers.ef01.link import DEFAULT_ADDRESS, Code, Refused, Restarted
from biorig_drivers.ef01.module import PROBE, REFERENCE, Comparison, Module, Verification
from biorig_drivers.serial_port import LinkError, SerialPort, canonical_port

SIMULATOR_SYSTEM_ID = 0xB10B  # how biorig's simulator gives itself away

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


def slot_of(reference: str) -> int:
    return int(reference.partition(":")[0])


class Library:
    """This evaluation's templates, in a flash that others may also use. All of its calls block.

    A reference is a slot and a digest of what was stored there. A slot alone proves nothing: over
    weeks the module may be wiped, lent out or swapped.
    """

    def __init__(self, module: Module, capacity: int) -> None:
        self._module = module
        self._capacity = capacity
        self._proven: set[str] = set()  # references found to be ours since the port was opened

    def free_slots(self) -> list[int]:
        occupied = self._module.occupied(self._capacity)
        return [slot for slot in range(self._capacity) if slot not in occupied]

    def vacancy(self) -> int:
        """Returns a slot that both the bitmap and a try at loading it show to be empty."""
        if not (free := self.free_slots()):
            raise Pause("the module's library is full; free a slot with the vendor's tool")
        if self._module.load(REFERENCE, free[0]):
            raise BenchFault("the module lists a slot as free that holds a template")
        return free[0]

    def reference(self, slot: int, buffer: int = PROBE) -> str:
        """Returns the reference that the template in a buffer has once it lies in that slot."""
        return f"{slot}:{sha256(self._module.template(buffer)).hexdigest()[:32]}"

    def store(self, announced: str) -> str:
        """Stores the PROBE buffer. Flash may give back other bytes, but the same ones each time."""
        slot = slot_of(announced)
        self._module.store(PROBE, slot)
        stored = self._read_back(slot)
        if not stored or (stored != announced and stored != self._read_back(slot)):
            raise BenchFault("the module did not give back the template that it stored")
        return stored

    def load(self, reference: str) -> bool:
        """Loads a reference, and returns whether it is ours. Proving that is slow, so done once."""
        if reference in self._proven and self._module.load(REFERENCE, slot_of(reference)):
            return True
        if is_ours := self._is_ours(reference):
            self._proven.add(reference)
        return is_ours

    def remove(self, reference: str) -> bool:
        if not self._is_ours(reference):
            return False
        self._module.delete(slot_of(reference))
        if self._module.load(REFERENCE, slot_of(reference)):
            raise BenchFault("the module did not delete the template")
        return True

    def _is_ours(self, reference: str) -> bool:
        """Loads a reference into the REFERENCE buffer, and says whether it is still ours.

        A denial is read twice, since a transfer can lose a whole frame unnoticed.
        """
        return any(self._read_back(slot_of(reference)) == reference for _ in range(2))

    def _read_back(self, slot: int) -> str | None:
        return self.reference(slot, REFERENCE) if self._module.load(REFERENCE, slot) else None


_Word = Annotated[int, Field(ge=0, le=0xFFFFFFFF)]


class Ef01Options(AdapterOptions):
    port: Annotated[str, Field(min_length=1), WIRING]
    baud: Annotated[int, Field(ge=9600, le=115_200, multiple_of=9600), WIRING] = 57_600
    address: Annotated[_Word, WIRING] = DEFAULT_ADDRESS
    password: Annotated[_Word, Field(repr=False), WIRING] = 0
    reply_timeout_s: Annotated[Seconds, WIRING] = 2


class Connection:
    """One opening of the port. A thread that hangs is left behind with it."""

    module: Module
    library: Library

    def __init__(self) -> None:
        self.thread = OwnerThread("biorig-ef01")
        self._port: SerialPort | None = None

    def open(self, options: Ef01Options, trace: Trace) -> Identity:
        self._port = SerialPort(options.port, options.baud)
        self.module = Module(self._port, options.address, options.reply_timeout_s, trace)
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

    def close(self) -> None:
        if self._port:
            self._port.close()


class Ef01Adapter(Adapter[Ef01Options], Enrols, Verifies):
    schema = Ef01Options
    _line: Connection
    _slot: int  # for the current enrolment

    @property
    def device(self) -> str:
        return canonical_port(self.options.port)

    async def open(self) -> Identity:
        self._line = Connection()
        return await _as_bench_fault(
            self._line.thread.call(self._line.open, self.options, self.trace)
        )

    async def close(self) -> None:
        await self._line.thread.close(self._line.close)

    async def check(self) -> None:
        await _as_bench_fault(self._line.thread.call(self._line.module.parameters))

    async def arm(self, request: Request) -> None:
        await _as_bench_fault(self._arm(request.reference))

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        return await _as_bench_fault(self._or_undecided(request, self._enrol(request)))

    async def verify(self, request: Request) -> Decision | Undecided:
        return await _as_bench_fault(self._or_undecided(request, self._verify(request)))

    async def holds(self, reference: str, template: bytes | None) -> bool:
        return await _as_bench_fault(self._line.thread.call(self._line.library.load, reference))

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
    with as_bench_fault(LinkError, Refused):
        return await work
