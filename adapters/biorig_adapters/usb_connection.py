"""What the adapters of USB readers share: their options, one opening, and their pictures."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator

from biorig.plugin import WIRING, BenchFault, Identity, Options, OwnerThread, Sample, Seconds
from biorig_drivers.usb_bus import ADDRESS, Model, UsbDevice, UsbError, is_simulated

T = TypeVar("T")


def usb_address(text: str) -> str:
    if text != "simulator" and not ADDRESS.fullmatch(text):  # the former stands in until it runs
        raise ValueError('should be a USB port such as "1-9", as `biorig devices` lists them')
    return text


class UsbOptions(Options):
    # Left out, it is the only reader of its kind.
    device: Annotated[Annotated[str, AfterValidator(usb_address)] | None, WIRING] = None
    reply_timeout_s: Annotated[Seconds, WIRING] = 5


class UsbConnection:
    """One opening of a reader. A thread that hangs is left behind with it."""

    def __init__(self, address: str | None) -> None:
        self._address = address
        self._thread = OwnerThread("biorig-usb")
        self._usb: UsbDevice | None = None
        self._has_failed = False

    async def open(self, kind: str, models: Collection[Model]) -> UsbDevice:
        def open_it() -> UsbDevice:
            self._usb = UsbDevice(kind, models, self._address)
            return self._usb

        return await self.call(open_it)

    def identity(self, facts: dict[str, str]) -> Identity:
        assert self._usb
        facts = {"usb_id": self._usb.attached.id} | facts
        return Identity(facts, simulated=is_simulated(self._address))

    async def call(self, function: Callable[..., T], *args: Any) -> T:
        return await self._thread.call(self._unless_failed, function, *args)

    async def close(self, farewell: Callable[[], None]) -> None:
        def close_it() -> None:
            if self._usb:
                with suppress(Exception):
                    self._unless_failed(farewell)
                self._usb.close()

        await self._thread.close(close_it)

    def _unless_failed(self, function: Callable[..., T], *args: Any) -> T:
        """Calls it unless an earlier call failed: a cancelled one may have lost a result unseen."""
        if self._has_failed:
            raise BenchFault("an exchange with the reader failed")
        try:
            return function(*args)
        except UsbError as error:
            self._has_failed = True
            raise BenchFault(str(error)) from error


def png(width: int, height: int, pixels: bytes) -> Sample:
    """Returns a reader's rows of 8-bit grey as a sample."""
    import numpy as np

    return Sample.of_pixels(np.frombuffer(pixels, np.uint8).reshape(height, width))
