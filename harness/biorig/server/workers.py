"""Other processes, for reports and bootstraps: on a thread, they would hold up every bench."""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from threading import Thread
from typing import Any, Concatenate, ParamSpec, TypeVar

from biorig.errors import CannotWork
from biorig.lab.core.stored import Evaluations, StoredEvaluation
from biorig.store.store import Store

P = ParamSpec("P")
T = TypeVar("T")

MAX_WORKERS = 2
MAX_WAITING = 50


class Workers:
    """A pool of processes, which start when they are first needed."""

    def __init__(self) -> None:
        self._pool = _pool()
        self._waiting = 0

    async def run(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._waiting >= MAX_WAITING:
            raise CannotWork(f"{MAX_WAITING} reports, rates or audits are waiting; try again later")
        pool, call = self._pool, partial(work, *args, **kwargs)
        self._waiting += 1
        try:
            return await asyncio.wrap_future(await asyncio.to_thread(pool.submit, call))
        except BrokenProcessPool:
            if self._pool is pool:
                self._pool = _pool()
            raise CannotWork("the process that did this work died; is memory short?") from None
        finally:
            self._waiting -= 1

    async def run_on(
        self,
        use_case: Callable[Concatenate[StoredEvaluation, P], T],
        stored: StoredEvaluation,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """Calls a use case in a worker, which opens the store for itself."""
        return await self.run(
            _on_evaluation, stored.store.location, stored.id, use_case, args, kwargs
        )

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _on_evaluation(
    location: str,
    id_: str,
    use_case: Callable[..., T],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> T:
    with Store(location) as store:
        return use_case(Evaluations(store)[id_], *args, **kwargs)


def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(MAX_WORKERS, multiprocessing.get_context("spawn"), _settle_in)


def _settle_in() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to act on
    if hasattr(os, "nice"):
        os.nice(5)
    Thread(target=_end_with_the_server, daemon=True).start()


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
