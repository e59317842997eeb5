"""A reader and libfprint's matching, or the reader's own, as a TOE."""

import asyncio
from collections.abc import Awaitable
from secrets import token_hex

from biorig.plugin import (
    Adapter,
    AdapterOptions,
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
from biorig.plugin.capabilities import RemembersAccepts
from biorig_adapters.libfprint.connection import Connection, LibfprintOptions
from biorig_drivers.libfprint.library import Failure
from biorig_drivers.libfprint.reader import Reader

MAX_BAD_TOUCHES = 10  # in an enrolment; libfprint itself would ask for ever


class LibfprintAdapterOptions(LibfprintOptions, AdapterOptions):
    """The reader's keys, and those of every adapter."""


class LibfprintAdapter(Adapter[LibfprintAdapterOptions], Enrols, Verifies, RemembersAccepts):
    schema = LibfprintAdapterOptions
    _line: Connection
    _proven: set[str]  # references that the reader was found to hold since it was opened
    _user: str  # of the current enrolment

    @property
    def device(self) -> str:
        return f"usb:{self.options.device or 'libfprint'}"

    async def open(self) -> Identity:
        self._line, self._proven = Connection(self.options, self.trace), set()
        return await self._line.open()

    async def close(self) -> None:
        await self._line.close()

    async def check(self) -> None:
        await self._line.call(Reader.check)

    async def arm(self, request: Request) -> None:
        await self._line.until_over()
        if (reference := request.reference) is None:
            self._user = f"biorig{token_hex(8)}"  # random, since a reader's store is shared
            await request.storing(self._user)
            await self._line.begin(Reader.begin_enrolment, self._user)
            return
        # Some readers answer "no match" for a print that they have lost.
        if reference not in self._proven and not await self.holds(reference, request.template):
            raise ReferenceLost
        self._proven.add(reference)
        template = request.template
        await self._line.begin(Reader.begin_verification, template, on_match=self.remember_accept)

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        await self._to_its_end(request, self._touches(request))
        result = self._line.state.result
        if isinstance(result, bytes):
            return Enrolled(self._user, result)
        assert isinstance(result, Failure)
        if result.kind == "cancelled":
            return Undecided(f"{MAX_BAD_TOUCHES} touches were of no use")
        return await self._line.undecided(result)

    async def verify(self, request: Request) -> Decision | Undecided:
        await self._to_its_end(request, self._line.until_result())
        result = self._line.state.result
        if self._line.png:
            request.keep(self._line.png)
        if isinstance(result, bool):
            return Decision(result)
        assert isinstance(result, Failure)
        return await self._line.undecided(result)

    async def holds(self, reference: str, template: bytes | None) -> bool:
        return template is not None and await self._line.call(Reader.holds, template)

    async def remove(self, reference: str, template: bytes | None) -> bool:
        self._proven.discard(reference)
        if template:
            return await self._line.call(Reader.delete, template)
        return await self._line.call(Reader.delete_user, reference)

    async def _touches(self, request: Request) -> None:
        line, seen = self._line, 0
        most = line.description.enrol_stages + MAX_BAD_TOUCHES
        while line.state.result is None:
            if line.state.touches == seen:
                await line.poll()
                continue
            seen, left = line.state.touches, line.state.stages_left
            if left > 0 and seen + left >= most:
                await line.call(Reader.cancel)
                return
            await request.lift()
            if left > 0 and await line.until_ready(seen):
                await request.present()

    async def _to_its_end(self, request: Request, flow: Awaitable[None]) -> None:
        """Awaits a scan. When time is up it is cancelled, and a result that it reached stands."""
        try:
            await flow
        except asyncio.CancelledError:
            try:
                await self._line.call(Reader.cancel)
            except BenchFault:
                if self._line.state.result is None:
                    raise
                request.reopen_afterwards()
            result = self._line.state.result
            if isinstance(result, Failure) and result.kind == "cancelled":
                raise
