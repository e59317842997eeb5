"""Runs one check on an event loop of its own, watched from outside."""

import asyncio
import sys
import traceback
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

from biorig.plugin import Capability, DetectsAttacks, Verifies
from biorig.plugin.request import Task
from biorig.testing.rig import Rig
from biorig.testing.staged_run import Breach, StagedRun

BEAT_S = 0.05


Steps = Callable[[StagedRun], Awaitable[None]]

_CAPABILITIES: dict[Task, type[Capability]] = {"verify": Verifies, "detect": DetectsAttacks}


class Check:
    """One rule of the contract. It is checked once for each of its tasks that the TOE can do."""

    def __init__(self, steps: Steps, tasks: Collection[Task] = tuple(_CAPABILITIES)) -> None:
        self._steps = steps
        self._tasks = tasks
        self.__name__ = steps.__name__  # which pytest shows

    @classmethod
    def only(cls, task: Task) -> Callable[[Steps], "Check"]:
        """Returns a decorator for a check that one task alone calls for."""
        return lambda steps: cls(steps, [task])

    def __call__(self, rig: Rig) -> bool:
        """Raises Breach unless the adapter keeps to the rule. Returns whether the rule applies."""
        with TemporaryDirectory(prefix="biorig-contract-") as memory:
            if simulator := rig.make_simulator():
                simulator.start(Path(memory))
            try:
                adapter = StagedRun(rig, simulator).adapter
                tasks = [task for task in self._tasks if adapter.can(_CAPABILITIES[task])]
                for task in tasks:
                    _watched(
                        partial(self._take_steps, StagedRun(rig, simulator, task)), rig.stall_s
                    )
            finally:
                if simulator:
                    simulator.stop()
        return bool(tasks)

    async def _take_steps(self, run: StagedRun) -> None:
        try:
            await self._steps(run)
        except BaseException:
            await asyncio.gather(run.close(), return_exceptions=True)
            raise
        await run.close()


def _watched(work: Callable[[], Awaitable[None]], stall_s: float) -> None:
    """Runs the work's loop on a thread, since nothing on a blocked loop could tell that it is."""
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
