"""The bench of an evaluation that has only technology TESTs."""

from biorig.plugin import (
    Adapter,
    AdapterOptions,
    Enrolled,
    Enrols,
    Pause,
    Request,
    Undecided,
    Verifies,
)

_NO_BENCH = "this evaluation has no [bench], so nobody can present"


class NoAdapter(Adapter[AdapterOptions], Enrols, Verifies):
    """Pauses wherever somebody would have to present."""

    async def check(self) -> None:
        """There is no device that could fail."""

    async def enrol(self, request: Request) -> Enrolled:
        raise Pause(_NO_BENCH)

    async def verify(self, request: Request) -> Undecided:
        raise Pause(_NO_BENCH)

    async def remove(self, reference: str, template: bytes | None) -> bool:
        return False
