"""An imager as a part, where one matcher fuses the samples of all."""

from collections.abc import Callable, Mapping
from typing import Any, Self

from biorig.plugin import (
    Adapter,
    AdapterOptions,
    Decision,
    Enrolled,
    Identity,
    Imager,
    Options,
    Request,
    Trace,
    Undecided,
)


class CapturingOptions(AdapterOptions):
    kind: Callable[[Options, Trace], Imager[Any]]
    imager: Options

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """An address is the imager's."""
        return super().model_copy(update={"imager": self.imager.model_copy(update=update)})


class Capturing(Adapter[CapturingOptions]):
    """It hands its picture to `request.keep`. Its results say only whether there was one."""

    _imager: Imager[Any]

    def frozen(self) -> dict[str, Any]:
        return {"timeout_s": self.options.timeout_s, **self._made().frozen()}

    @property
    def device(self) -> str | None:
        return self._made().device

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

    async def verify(self, request: Request) -> Decision | Undecided:
        raise NotImplementedError("an imager decides nothing")

    async def remove(self, reference: str) -> bool:
        return False

    def _made(self) -> Imager[Any]:
        return self.options.kind(self.options.imager, self.trace)
