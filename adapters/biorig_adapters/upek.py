"""A UPEK sensor and a matcher as a TOE."""

import asyncio

from biorig.plugin import Identity, Imager, ImagingAdapter, ImagingOptions, Sample, Undecided
from biorig_adapters.usb_connection import UsbConnection, UsbOptions, png
from biorig_drivers.upek import MODELS, BadScan, Link, Sensor

POLL_S = 0.25
LIFT_S = 0.05  # between looks at whether the last finger has gone


class UpekImager(Imager[UsbOptions]):
    schema = UsbOptions
    media_type = "image/png"
    _line: UsbConnection
    _sensor: Sensor

    @property
    def device(self) -> str:
        return f"usb:{self.options.device or 'upek'}"

    async def open(self) -> Identity:
        self._line = UsbConnection(self.options.device)
        usb = await self._line.open("UPEK sensor", MODELS)
        self._sensor = Sensor(Link(usb, self.options.reply_timeout_s, self.trace))
        is_swipe, width, height = await self._line.call(self._sensor.wake)
        facts = {"sensor": "swipe" if is_swipe else "area", "picture": f"{width}x{height}"}
        return self._line.identity(facts)

    async def close(self) -> None:
        await self._line.close(lambda: self._sensor.rest())

    async def check(self) -> None:
        await self._line.call(self._sensor.wake)

    async def arm(self) -> None:
        while not await self._line.call(self._sensor.begin_capture):  # noqa: ASYNC110 (it can only be polled)
            await asyncio.sleep(LIFT_S)

    async def capture(self) -> Sample | Undecided:
        while not (scan := await self._line.call(self._sensor.poll, POLL_S)):
            pass
        if isinstance(scan, BadScan):
            return Undecided(scan.reason)
        return await self._line.call(png, *scan)


class UpekOptions(UsbOptions, ImagingOptions):
    pass


class UpekAdapter(ImagingAdapter[UpekOptions]):
    schema = UpekOptions
    imager_class = UpekImager
