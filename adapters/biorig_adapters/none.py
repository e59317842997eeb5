"""The bench of an evaluation that has only technology TESTs."""

from collections.abc import Iterator

from biorig.plugin import Adapter, AdapterOptions, Pause, Request


class NoAdapter(Adapter[AdapterOptions]):
    """Pauses wherever somebody would have to present."""

    @classmethod
    def flaws(cls) -> Iterator[str]:
        return iter(())  # it alone may have no capability

    async def check(self) -> None:
        """There is no device that could fail."""

    async def arm(self, request: Request) -> None:
        raise Pause("this evaluation has no [bench], so nobody can present")
