"""A time-out on every call to a plug-in, even one that ignores being cancelled."""

import asyncio
import math
from collections.abc import Callable, Coroutine
from time import monotonic
from typing import Any, TypeVar

from biorig.plugin import BenchFault, Pause
from biorig.plugin.faults import abandon, contained
from biorig.runner.control import Control

T = TypeVar("T")

STOP_GRACE_S = 2.0
STALL_S = 2.0  # of this program, such as by Ctrl-Z, after which a time-out is not the device's


class TimedOut(BenchFault):
    """The call gave way when its time was up."""


class Interrupted(Pause):
    """The call was cut short because the run is stopping."""


class Watchdog:
    """Times out one call at a time, and cuts it short when the run stops."""

    def __init__(
        self, control: Control, patience_s: float, is_held: Callable[[], bool] = lambda: False
    ) -> None:
        self._is_held = is_held  # while it says so, the time-out does not run
        self._allowed_s = math.inf
        self._control = control
        self._patience_s = patience_s  # for a cancelled call to end
        self._deadline = math.inf
        self._has_stalled = False  # since the time-out began

    def allow(self, seconds: float) -> None:
        """Starts the time-out of the current call again."""
        self._allowed_s, self._deadline = seconds, monotonic() + seconds
        self._has_stalled = False

    async def call(
        self, work: Coroutine[Any, Any, T], timeout: float, grace: float = STOP_GRACE_S
    ) -> T:
        """Returns the call's result, also a late one, or raises why there is none.

        Once the run is stopping, the call has `grace` to end, and as long again to give way.
        """
        task = contained(work)
        self.allow(timeout)
        try:
            await asyncio.sleep(0)  # a call that never waits needs no timer
            if task.done() or await self._wait(task, grace):
                return _result(task)
            interrupted, has_stalled = monotonic() < self._deadline, self._has_stalled
            task.cancel()
            self.allow(self._patience_s)
            ended = await self._wait(task, grace)
        finally:
            if not task.done():
                abandon(task)
        if ended and not task.cancelled():
            return _result(task)  # late, but it was seen
        if interrupted:
            raise Interrupted(self._control.reason)
        if has_stalled:
            raise BenchFault("the time ran out while this program was held up")
        raise TimedOut("no answer in time") if ended else BenchFault("the device call hangs")

    async def _wait(self, task: asyncio.Task[T], grace: float) -> bool:
        """Returns whether the task ended before its deadline, and within `grace` of a stop."""
        stopping = asyncio.create_task(self._control.stopping.wait())
        watched: set[asyncio.Task[Any]] = {task, stopping}
        last = math.inf
        try:
            while not task.done() and (left := min(self._deadline, last) - monotonic()) > 0:
                # In slices, since `allow` can bring the deadline forward.
                began = monotonic()
                await asyncio.wait(watched, timeout=min(left, 0.05), return_when="FIRST_COMPLETED")
                self._has_stalled |= monotonic() - began > STALL_S
                if self._is_held():
                    self.allow(self._allowed_s)
                if stopping.done() and stopping in watched:
                    watched.remove(stopping)
                    last = monotonic() + grace
        finally:
            stopping.cancel()
        return task.done()


def _result(task: asyncio.Task[T]) -> T:
    if task.cancelled():  # by the plug-in itself; that must not pass for the run's cancellation
        raise BenchFault("the device call was cancelled")
    return task.result()
