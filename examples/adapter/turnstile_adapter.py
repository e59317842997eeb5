from typing import Annotated

import httpx

from biorig import plugin


class Turnstile(plugin.Adapter, plugin.Enrols, plugin.Verifies):
    class schema(plugin.AdapterOptions):  # noqa: N801
        url: Annotated[str, plugin.WIRING]

    async def ask(self, path):
        async with httpx.AsyncClient(timeout=None, trust_env=False) as client:
            return (await client.post(self.options.url + path)).raise_for_status().json()

    async def open(self):
        return plugin.Identity(simulated=await self.ask("/model") == "simulator")

    async def check(self):
        await self.ask("/model")

    async def enrol(self, request):
        await request.storing(request.pseudonym)
        return plugin.Enrolled(await self.ask(f"/enrol/{request.pseudonym}"))

    async def verify(self, request):
        return plugin.Decision(await self.ask(f"/verify/{request.reference}"))

    async def remove(self, reference, template):
        return await self.ask(f"/delete/{reference}")
