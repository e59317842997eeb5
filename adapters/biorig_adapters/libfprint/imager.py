"""Takes pictures with a reader that gives them to libfprint."""

from biorig.plugin import Identity, Imager, Pause, Sample, Undecided
from biorig_adapters.libfprint.connection import Connection, LibfprintOptions
from biorig_drivers.libfprint.library import Failure
from biorig_drivers.libfprint.reader import Reader


class LibfprintImager(Imager[LibfprintOptions]):
    schema = LibfprintOptions
    media_type = "image/png"
    _line: Connection

    @property
    def device(self) -> str:
        return f"usb:{self.options.device or 'libfprint'}"

    async def open(self) -> Identity:
        self._line = Connection(self.options, self.trace)
        identity = await self._line.open()
        if not self._line.description.gives_pictures:
            raise Pause("this reader matches on its chip, and gives no pictures; use another")
        return identity

    async def close(self) -> None:
        await self._line.close()

    async def check(self) -> None:
        await self._line.call(Reader.check)

    async def arm(self) -> None:
        await self._line.begin(Reader.begin_capture)

    async def capture(self) -> Sample | Undecided:
        await self._line.until_result()
        if self._line.png:
            return self._line.png
        failure = self._line.state.result
        assert isinstance(failure, Failure)
        return await self._line.undecided(failure)
