"""An imager as a part, where one matcher fuses the samples of all."""

from collections.abc import Callable, Mapping
from typing import Any

from biorig.plugin import (
    Adapter,
    AdapterOptions,
    Enrolled,
    Identity,
    Imager,
    Options,
    Request,
    Trace,
    Undecided,
)


class ImagerPartOptions(AdapterOptions):
    kind: Callable[[Options, Trace], Imager[Any]]
    imager: Options


class ImagerPart(Adapter[ImagerPartOptions]):
    """An imager as an adapter. Its `enrol` hands a picture to `request.keep`, and no more."""

    _imager: Imager[Any]

    def frozen(self) -> dict[str, Any]:
        return {"timeout_s": self.options.timeout_s, **self._made().frozen()}

    @property
    def device(self) -> str | None:
        return self._made().device

    def use_address(self, address: Mapping[str, str]) -> None:
        imager = self.options.imager.model_copy(update=address)
        self.options = self.options.model_copy(update={"imager": imager})

    async def open(self) -> Identity:
        self._imager = self._made()
        return await self._imager.open()

    async def close(self) -> None:
        await self._imager.close()

    async def check(self) -> None:
        await self._imager.check()

    async def arm(self, request: Request) -> None:
        await self._imager.arm()

    async def enrol(self, request: Request) -> Enrolled | Undecided:
        if isinstance(picture := await self._imager.capture(), Undecided):
            return picture
        request.keep(picture)
        return Enrolled(request.pseudonym)

    def _made(self) -> Imager[Any]:
        return self.options.kind(self.options.imager, self.trace)
