"""A USB reader that is opened for one owner, and read against a deadline."""

import errno
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from math import ceil
from time import monotonic

from biorig_drivers.usb_bus import BUSY, Model, UsbError, bus, choose, no_permission

INTERFACE = 0
_WRITE_TIMEOUT_MS = 2000


class UsbDevice:
    def __init__(self, kind: str, models: Collection[Model], address: str | None) -> None:
        """Finds the reader afresh, since a handle is of no use after re-enumeration."""
        with ExitStack() as self._undo:
            attached = self._undo.enter_context(bus(address))
            readers = [one for one in attached if any(model.fits(one) for model in models)]
            self.attached = choose(readers, address, kind)
            self._device = self.attached.device
            self._is_detached = False
            self._undo.callback(self._let_go)
            with self._guarded():
                self._claim()
            self._undo = self._undo.pop_all()

    def reset(self) -> None:
        """Empties the endpoints. It comes after the claim, so never hits another's reader."""
        with self._guarded():
            self._device.reset()
            self._claim()

    def write(self, endpoint: int, data: bytes) -> None:
        with self._guarded():
            if self._device.write(endpoint, data, _WRITE_TIMEOUT_MS) != len(data):
                raise UsbError("the reader took only part of a command")

    def control(self, kind: int, request: int, value: int, index: int, data: bytes) -> None:
        with self._guarded():
            self._device.ctrl_transfer(kind, request, value, index, data, _WRITE_TIMEOUT_MS)

    def read(self, endpoint: int, size: int, timeout_s: float) -> bytes | None:
        """Returns the next transfer that is not empty, or None if there is none in time."""
        deadline, left = monotonic() + timeout_s, timeout_s
        with self._guarded():
            while left > 0:  # to libusb, 0 means for ever
                try:
                    if data := bytes(self._device.read(endpoint, size, ceil(1000 * left))):
                        return data
                except OSError as error:
                    if error.errno != errno.ETIMEDOUT:
                        raise
                left = deadline - monotonic()
        return None

    def close(self) -> None:
        self._undo.close()

    def _claim(self) -> None:
        import usb.util

        try:
            usb.util.claim_interface(self._device, INTERFACE)
        except OSError as error:
            # Only now, since not every system can say whether a kernel driver is active.
            if error.errno != errno.EBUSY or not self._has_kernel_driver():
                raise
            try:
                self._device.detach_kernel_driver(INTERFACE)
            except (OSError, NotImplementedError) as refusal:
                raise UsbError(
                    "a kernel driver holds the reader, and would not let go; unload that driver "
                    "(`biorig devices` names it)"
                ) from refusal
            self._is_detached = True
            usb.util.claim_interface(self._device, INTERFACE)

    def _has_kernel_driver(self) -> bool:
        with suppress(OSError, NotImplementedError):
            return bool(self._device.is_kernel_driver_active(INTERFACE))
        return False

    def _let_go(self) -> None:
        import usb.util

        if self._is_detached:
            with suppress(OSError):
                usb.util.release_interface(self._device, INTERFACE)
                self._device.attach_kernel_driver(INTERFACE)
        usb.util.dispose_resources(self._device)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UsbError(self._why(error)) from error
        except NotImplementedError as error:  # how pyusb says that Windows has no driver for it
            raise UsbError("libusb cannot use the reader; on Windows, bind WinUSB to it") from error

    def _why(self, error: OSError) -> str:
        match error.errno:
            case errno.EACCES | errno.EPERM:
                return no_permission(self.attached)
            case errno.EBUSY:
                return BUSY
            case errno.ENODEV | errno.ENOENT:
                return "the reader left the bus; check its cable, and turn USB autosuspend off"
            case errno.EPIPE:
                return "the reader stalled a transfer; if that recurs, plug it in again"
        return f"a USB transfer failed ({error.strerror}); check the cable, and try without a hub"
