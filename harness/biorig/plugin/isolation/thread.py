"""Runs a blocking driver off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


class OwnerThread:
    """The one thread that touches a device, so that a cancelled read never eats the next reply.

    It is a daemon, unlike an executor's: a driver that hangs must not keep the program alive.
    """

    def __init__(self, name: str) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        Thread(target=self._serve, name=name, daemon=True).start()

    def call(self, function: Callable[..., T], *args: Any) -> asyncio.Future[T]:
        """Queues a call. Cancelling drops one that has not begun; any other runs to its end."""
        future: Future[T] = Future()
        self._calls.put((partial(function, *args), future))
        return asyncio.wrap_future(future)

    async def finish(self, function: Callable[..., T], *args: Any) -> T:
        """Makes a call that outlasts a cancellation, for the step in which the TOE decides."""
        result = self.call(function, *args)
        try:
            return await asyncio.shield(result)
        except asyncio.CancelledError:
            return await result

    def stop(self) -> None:
        """Ends the thread after the calls that it already has."""
        self._calls.put(None)

    def _serve(self) -> None:
        for function, future in iter(self._calls.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function())
                except BaseException as error:
                    # The event loop would end at `sys.exit`, and lose a StopIteration.
                    is_fit = isinstance(error, Exception) and not isinstance(error, StopIteration)
                    future.set_exception(error if is_fit else RuntimeError(repr(error)))
