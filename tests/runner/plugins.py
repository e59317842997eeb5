"""A third party's adapter, which misbehaves on request."""

import asyncio
import contextlib
import time
from typing import Annotated, ClassVar

from biorig.plugin import (
    WIRING,
    Adapter,
    AdapterOptions,
    Decision,
    Enrolled,
    Enrols,
    Identity,
    OwnerThread,
    ReferenceLost,
    Verifies,
)


class WaywardOptions(AdapterOptions):
    # For each call, what its first uses do. After those it behaves.
    does: Annotated[dict[str, list[str]], WIRING] = {}  # noqa: RUF012
    firmware: Annotated[str, WIRING] = "1.0"
    device: Annotated[str | None, WIRING] = None


class Wayward(Adapter[WaywardOptions], Enrols, Verifies):
    schema = WaywardOptions
    simulated = True
    calls: ClassVar[list[str]] = []

    @property
    def device(self):
        return self.options.device

    async def _call(self, name, usual=None):
        self.calls.append(name)
        match (self.options.does.get(name) or ["behave"]).pop(0):
            case "raise":
                raise KeyError("Zebedee")
            case "stall":
                await asyncio.Event().wait()
            case "block":
                await OwnerThread("blocked").finish(time.sleep, 3600)
            case "late":
                with contextlib.suppress(asyncio.CancelledError):
                    await asyncio.Event().wait()
            case "cancel":
                raise asyncio.CancelledError
            case "nonsense":
                return True
            case "lost":
                raise ReferenceLost
            case "as_other":
                return Decision(True, as_somebody_else=True)
        return usual

    async def open(self):
        return await self._call("open", Identity({"firmware": self.options.firmware}))

    async def close(self):
        await self._call("close")

    async def check(self):
        await self._call("check")

    async def arm(self, request):
        await self._call("arm")

    async def enrol(self, request):
        return await self._call("enrol", Enrolled(request.pseudonym))

    async def verify(self, request):
        return await self._call("verify", Decision(True, score=float("nan")))

    async def remove(self, reference, template):
        return await self._call("remove", True)
