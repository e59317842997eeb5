"""An imaginary turnstile, which answers each line that it gets over TCP with one word."""

import asyncio
from contextlib import closing
from typing import Annotated

from biorig.plugin import WIRING, Adapter, AdapterOptions, Decision, Enrolled, Identity, Undecided


class Turnstile(Adapter):
    class schema(AdapterOptions):  # noqa: N801
        address: Annotated[str, WIRING]  # host:port

    async def ask(self, line, **meanings):
        reader, writer = await asyncio.open_connection(*self.options.address.split(":"))
        with closing(writer):
            writer.write(f"{line}\n".encode())
            word = (await reader.readuntil()).decode().strip()
        meanings["POOR"] = Undecided("a poor sample")
        return meanings[word]  # any exception makes the ATTEMPT VOID

    async def open(self):
        return await self.ask("MODEL", T1=Identity(), simulator=Identity(simulated=True))

    async def check(self):
        await self.open()

    async def arm(self, request):
        if request.reference is None:
            await request.storing(request.pseudonym)

    async def enrol(self, request):
        return await self.ask(f"ENROL {request.pseudonym}", YES=Enrolled(request.pseudonym))

    async def verify(self, request):
        return await self.ask(f"VERIFY {request.reference}", YES=Decision(True), NO=Decision(False))

    async def remove(self, reference):
        return await self.ask(f"DELETE {reference}", YES=True, NO=False)
