"""Notices that this computer's clock has been set, by hand or by a time server."""

import time

from biorig.runner.recorder import now

TOLERANCE_S = 10


class ClockWatch:
    def __init__(self) -> None:
        self._offset = _offset()

    def jump(self) -> float:
        """Returns the seconds that the clock has jumped since the last jump, or 0."""
        if abs(jump := _offset() - self._offset) <= TOLERANCE_S:
            return 0
        self._offset += jump
        return round(jump, 3)


def _offset() -> float:
    # Linux's monotonic clock stands still while the computer sleeps, and its boot time does not.
    boot_time = getattr(time, "CLOCK_BOOTTIME", None)
    return now().timestamp() - (time.clock_gettime(boot_time) if boot_time else time.monotonic())
