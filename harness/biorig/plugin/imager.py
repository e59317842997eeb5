"""An imager takes pictures: for a matcher, for `biorig capture`, or as a witness."""

from abc import ABC, abstractmethod

from biorig.plugin.adapter import Identity, Undecided
from biorig.plugin.base import OptionsT, Plugin
from biorig.plugin.trace import Trace


class Imager(Plugin[OptionsT], ABC):
    """Its calls are timed out, and may raise, as an adapter's."""

    group = "biorig.imagers"

    def __init__(self, options: OptionsT, trace: Trace) -> None:
        super().__init__(options)
        self.trace = trace

    @property
    def device(self) -> str | None:
        """A name for the device, by which no two processes of this machine get it at once."""
        return None

    @abstractmethod
    async def open(self) -> Identity: ...

    @abstractmethod
    async def close(self) -> None:
        """Also called after a failed `open`, and before opening again."""

    @abstractmethod
    async def check(self) -> None:
        """Raises unless the device answers."""

    async def arm(self) -> None:
        """Gets ready, before anyone is asked to present."""

    @abstractmethod
    async def capture(self) -> bytes | Undecided:
        """A PNG file of a picture that was taken after this call began."""
