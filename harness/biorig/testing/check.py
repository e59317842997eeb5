"""Runs one check on an event loop of its own, watched from outside."""

import asyncio
import sys
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

from biorig.testing.rig import Rig
from biorig.testing.sitting import Breach, Sitting

__all__ = ["Breach", "Check"]

BEAT_S = 0.05


class Check:
    """Call it with a Rig. It raises Breach, an AssertionError, unless the adapter keeps to it."""

    def __init__(self, steps: Callable[[Sitting], Awaitable[None]]) -> None:
        self._steps = steps
        self.__name__ = steps.__name__  # which pytest shows

    def __call__(self, rig: Rig) -> None:
        with TemporaryDirectory(prefix="biorig-contract-") as memory:
            if simulator := rig.make_simulator():
                simulator.start(Path(memory))
            try:
                sitting = Sitting(rig, simulator)
                _watched(lambda: self._sit(sitting), rig.stall_s)
            finally:
                if simulator:
                    simulator.stop()

    async def _sit(self, sitting: Sitting) -> None:
        try:
            await self._steps(sitting)
        except BaseException:
            await asyncio.gather(sitting.close(), return_exceptions=True)
            raise
        await sitting.close()


def _watched(work: Callable[[], Awaitable[None]], stall_s: float) -> None:
    """The loop gets a thread, since nothing on a blocked loop could tell that it is blocked."""
    ended: Future[None] = Future()
    beat = Event()

    async def main() -> None:
        task = asyncio.ensure_future(work())
        while not task.done():
            beat.set()
            await asyncio.wait([task], timeout=BEAT_S)
        try:
            ended.set_result(task.result())
        except BaseException as error:  # pytest's own outcomes are no Exceptions
            ended.set_exception(error)

    thread = Thread(target=lambda: asyncio.run(main()), name="biorig-contract", daemon=True)
    thread.start()
    missed = 0  # counted, not timed, so that a machine that stalls as a whole is no breach
    while not wait([ended], BEAT_S).done:
        missed = 0 if beat.is_set() else missed + 1
        beat.clear()
        if missed * BEAT_S >= stall_s:
            stack = traceback.format_stack(sys._current_frames().get(thread.ident or 0), limit=5)
            raise Breach(
                "the event loop is blocked, so no time-out can fire; "
                f"make this call through an OwnerThread:\n{''.join(stack)}"
            )
    ended.result()
