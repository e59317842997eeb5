"""How a plug-in says that it cannot go on. The message names the cause and the cure."""

from harness.errors import CannotWork


class BenchFault(CannotWork):
    """The bench failed, not the TOE. The ATTEMPT is VOID, and the device is opened again."""


class Pause(CannotWork):
    """Trying again is of no use until a person has acted, so the run pauses."""


class ReferenceLost(Pause):
    """The TOE was wiped, or another unit is plugged in."""

    def __init__(self) -> None:
        super().__init__("the TOE does not hold a reference that this evaluation enrolled")
