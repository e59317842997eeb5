"""Watches a phone until it has given its result, so that nothing that was seen is lost."""

import asyncio
from abc import ABC, abstractmethod
from time import monotonic
from typing import Any

from biorig.plugin import BenchFault, Decision, Request, Undecided
from biorig_adapters.android.base import POLL_S, PhoneAdapter
from biorig_adapters.android.evidence import Result
from biorig_drivers.adb.program import AdbError


class Watch(ABC):
    def __init__(self, adapter: PhoneAdapter[Any]) -> None:
        self.adapter = adapter
        self.phone = adapter.phone
        self.is_cut_short = False

    async def begin(self) -> None:  # noqa: B027
        """Does whatever has to wait until the presentation was asked for."""

    @abstractmethod
    async def look(self) -> object:
        """Reads the phone. What it gives differs from the last time if anything has happened."""

    @abstractmethod
    def result(self) -> Result | None:
        """Returns the result as things stand, or None if there is none yet."""

    @abstractmethod
    async def last_look(self) -> None:
        """Leaves nothing unread. It raises BenchFault if the phone could not have answered."""

    @abstractmethod
    async def shut(self) -> None:
        """Stops the phone from taking a sample, then reads what it decided up to that moment."""

    async def finish(self, request: Request) -> Decision | Undecided:
        """Waits for the result. A decision that was seen outlives a failure or a cancellation."""
        try:
            await self._follow()
        except (AdbError, BenchFault) as failure:
            # An ERROR counts against the TOE, so only a decision outlives a failure.
            if not isinstance(self.result(), Decision):
                raise BenchFault(str(failure)) from failure
            self.is_cut_short = True
        if self.is_cut_short:
            request.reopen_afterwards()
        result = self.result()
        assert result is not None
        if isinstance(result, BenchFault):
            raise result
        return result

    async def _follow(self) -> None:
        try:
            await self.begin()
            while True:
                await self._until_settled()
                await self.last_look()
                if self.result():
                    break
            if not self._is_accepted:
                await self.shut()  # or a late accept would fall between two ATTEMPTs
        except asyncio.CancelledError:
            if task := asyncio.current_task():
                task.uncancel()  # or, before Python 3.11.3, a time-out would pass for a cancel
            if not self._is_accepted:
                await self._at_the_last_moment()
            if not self.result():
                raise

    @property
    def _is_accepted(self) -> bool:
        return isinstance(result := self.result(), Decision) and result.accepted

    async def _at_the_last_moment(self) -> None:
        """Reads the phone once more. A stopping run waits only briefly, and must lose no reject."""
        try:
            async with asyncio.timeout(1 if isinstance(self.result(), Decision) else None):
                await self.last_look()
                await self.shut()
        except TimeoutError:
            self.is_cut_short = True

    async def _until_settled(self) -> None:
        """Waits for quiet: the log lags, and an accept may follow a bad sample or a reject."""
        last, since = None, monotonic()
        while True:
            self.phone.log.check()
            if (seen := await self.look()) != last:
                last, since = seen, monotonic()
            result = self.result()
            if isinstance(result, Decision) and result.accepted and not result.note:
                return
            if result and monotonic() - since >= self.adapter.options.settle_s:
                return
            await asyncio.sleep(POLL_S)
