"""An imager takes pictures: for a matcher, for `biorig capture`, or as a witness."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from biorig.plugin.base import OptionsT, Plugin
from biorig.plugin.results import Identity, Undecided
from biorig.plugin.sample import Sample
from biorig.plugin.trace import Trace


class Imager(Plugin[OptionsT], ABC):
    """The base of imagers. Its calls are timed out, and may raise, as an adapter's."""

    group = "biorig.imagers"
    media_type: ClassVar[str]  # of its samples, so that a file can be named before one is taken

    def __init__(self, options: OptionsT, trace: Trace) -> None:
        super().__init__(options)
        self.trace = trace

    @property
    def device(self) -> str | None:
        """A name for the device, by which no two processes of this machine get it at once."""
        return None

    @abstractmethod
    async def open(self) -> Identity:
        """Reaches the device, and returns what it says of itself."""

    @abstractmethod
    async def close(self) -> None:
        """Lets go of the device. Also called after a failed `open`, and before opening again."""

    @abstractmethod
    async def check(self) -> None:
        """Raises unless the device answers."""

    async def arm(self) -> None:
        """Gets ready, before anyone is asked to present."""

    @abstractmethod
    async def capture(self) -> Sample | Undecided:
        """Returns a sample that was taken after this call began."""

    @classmethod
    def flaws(cls) -> Iterator[str]:
        if not hasattr(cls, "media_type"):
            yield 'set `media_type`, such as "image/png", and return a Sample from `capture`'
        yield from super().flaws()
