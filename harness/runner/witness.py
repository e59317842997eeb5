"""The witness camera, which keeps a picture of each attack."""

import asyncio
from contextlib import suppress
from typing import Any

from harness.errors import BiorigError
from harness.ports import Imager
from harness.ports.failures import contained
from harness.runner.watchdog import Watchdog


class Watch:
    """Takes pictures from the prompt on, since nobody knows when the ARTEFACT arrives."""

    def __init__(self, camera: Imager[Any]) -> None:
        self.has_failed = True
        self._camera = camera
        self._newest: bytes | None = None
        self._is_over = False
        self._taking = contained(self._take())

    async def last_picture(self, watchdog: Watchdog, timeout_s: float) -> bytes | None:
        """The one that was being taken when the TOE decided or, failing that, the one before."""
        self._is_over = True
        with suppress(BiorigError):
            await watchdog.call(self._finished(), timeout_s)
        return self._newest

    def cancel(self) -> None:
        self._taking.cancel()
        self._taking.add_done_callback(lambda late: late.cancelled() or late.exception())

    async def _finished(self) -> None:
        await self._taking

    async def _take(self) -> None:
        while isinstance(picture := await self._camera.capture(), bytes):
            self._newest = picture
            if self._is_over:
                self.has_failed = False
                return
            await asyncio.sleep(0)
