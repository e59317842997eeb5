"""Waking whoever waits for something to change."""

import asyncio
from collections.abc import Callable


class Bell:
    """Ringing never waits, so a listener that has stalled holds up nobody."""

    def __init__(self) -> None:
        self._waiting: set[asyncio.Future[None]] = set()

    def ring(self) -> None:
        for waiter in self._waiting:
            if not waiter.done():
                waiter.set_result(None)

    async def until(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        """The condition is asked now, and at each ring. False if the time ran out first."""
        try:
            async with asyncio.timeout(timeout):
                while not condition():
                    self._waiting.add(waiter := asyncio.get_running_loop().create_future())
                    try:
                        await waiter
                    finally:
                        self._waiting.remove(waiter)
        except TimeoutError:
            return False
        return True
