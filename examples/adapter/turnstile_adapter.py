"""An imaginary turnstile, which answers each line that it gets over TCP with one word."""

import asyncio
from typing import Annotated

from harness.ports import WIRING, Adapter, AdapterOptions, Decision, Enrolled, Identity, Undecided


class TurnstileOptions(AdapterOptions):
    address: Annotated[str, WIRING]  # host:port


class Turnstile(Adapter[TurnstileOptions]):
    schema = TurnstileOptions

    async def ask(self, line, answers=None):
        reader, writer = await asyncio.open_connection(*self.options.address.split(":"))
        try:
            writer.write(f"{line}\n".encode())
            word = (await reader.readuntil()).decode().strip()
            return answers[word] if answers else word  # any exception makes the ATTEMPT VOID
        finally:
            writer.close()

    async def open(self):
        model = await self.ask("MODEL")
        return Identity({"model": model}, simulated=model == "simulator")

    async def check(self):
        await self.ask("MODEL")

    async def arm(self, request):
        if request.reference is None:
            await request.storing(request.pseudonym)

    async def enrol(self, request):
        answers = {"YES": Enrolled(request.pseudonym), "POOR": Undecided("a poor sample")}
        return await self.ask(f"ENROL {request.pseudonym}", answers)

    async def verify(self, request):
        answers = {"YES": Decision(True), "NO": Decision(False), "POOR": Undecided("a poor sample")}
        return await self.ask(f"VERIFY {request.reference}", answers)

    async def remove(self, reference):
        return await self.ask(f"DELETE {reference}", {"YES": True, "NO": False})
