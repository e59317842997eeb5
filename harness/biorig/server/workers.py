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
from typing import ParamSpec, TypeVar

from biorig.errors import CannotWork

P = ParamSpec("P")
T = TypeVar("T")

MAX_WORKERS = 2
MAX_WAITING = 50


class Workers:
    """They start when they are first needed."""

    def __init__(self) -> None:
        self._pool = _pool()
        self._waiting = 0

    async def run(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        if self._waiting >= MAX_WAITING:
            raise CannotWork(f"{MAX_WAITING} reports and the like are waiting; try again later")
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

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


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
