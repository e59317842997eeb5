"""Lists a USB bus without a word to any device, and opens one reader on it."""

import errno
import os
import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from math import ceil
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

SIMULATED = "simulated://"  # then host:port, where a simulator serves its bus
ADDRESS = re.compile(rf"\d+-\d+(\.\d+)*|{SIMULATED}[\w.-]+:\d{{1,5}}")
BUSY = "the reader is busy; close the program that has it open (often: systemctl stop fprintd)"

INTERFACE = 0
_WRITE_TIMEOUT_MS = 2000


class UsbError(Exception):
    """The reader cannot be reached, or what came from it cannot be trusted."""


class Attached(NamedTuple):
    port: str  # such as 1-9.2, as Linux names it; unlike the address, it outlasts re-enumeration
    vendor: int
    product: int
    release: int
    device: Any  # pyusb's

    @property
    def id(self) -> str:
        return f"{self.vendor:04x}:{self.product:04x}"


class Model(NamedTuple):
    vendor: int
    product: int
    release: int | None = None  # where different sensors share one id

    def fits(self, attached: Attached) -> bool:
        same_id = (self.vendor, self.product) == (attached.vendor, attached.product)
        return same_id and self.release in (None, attached.release)


def is_simulated(address: str | None) -> bool:
    return address is not None and address.startswith(SIMULATED)


@contextmanager
def bus(address: str | None = None) -> Iterator[list[Attached]]:
    """Gives this machine's devices or, at a simulator's address, that simulator's alone."""
    if address and is_simulated(address):
        from biorig_drivers.usb_remote import RemoteBackend

        try:
            backend = RemoteBackend(address.removeprefix(SIMULATED))
        except (OSError, OverflowError) as error:
            raise UsbError("no simulator answers at `device`; start `biorig simulate`") from error
        with backend.connection:
            yield _attached(backend)
    else:
        import libusb_package

        if (libusb := libusb_package.get_libusb1_backend()) is None:
            raise UsbError(
                "libusb did not start; install libusb-package again or, in a container, "
                "pass /dev/bus/usb through"
            )
        yield _attached(libusb)


def _attached(backend: Any) -> list[Attached]:
    import usb.core

    try:
        devices = list(usb.core.find(find_all=True, backend=backend))
    except OSError as error:
        raise UsbError(f"the USB bus cannot be listed ({error.strerror})") from error
    return [Attached(_port(d), d.idVendor, d.idProduct, d.bcdDevice, d) for d in devices]


def _port(device: Any) -> str:
    return f"{device.bus}-{'.'.join(map(str, device.port_numbers or [0]))}"


def choose(readers: list[Attached], address: str | None, kind: str) -> Attached:
    """Returns the one reader that is meant. It never guesses: a wrong unit would go unseen."""
    if address and not is_simulated(address):
        readers = [reader for reader in readers if reader.port == address]
        if not readers:
            raise UsbError(
                f"no {kind} is on that USB port; plug it in, or correct `device` under [bench] "
                "(`biorig devices` lists the ports)"
            )
    if not readers:
        raise UsbError(f"no {kind} is attached; plug it in, and see that `biorig devices` lists it")
    if len(readers) > 1:
        raise UsbError(
            f"more than one {kind} is attached; set `device` under [bench] to the port of one "
            "(`biorig devices` lists them)"
        )
    return readers[0]


def no_permission(reader: Attached) -> str:
    rule = (
        f'SUBSYSTEM=="usb", ATTR{{idVendor}}=="{reader.vendor:04x}", '
        f'ATTR{{idProduct}}=="{reader.product:04x}", GROUP="plugdev", MODE="0660"'
    )
    return (
        f"no permission to open the reader; put the udev rule {rule} into "
        "/etc/udev/rules.d/70-biorig.rules, add this user to plugdev, and plug it in again"
    )


def holder(reader: Attached) -> str | None:
    """Returns the kernel driver on its first interface, which is usbfs if a program has it."""
    links = Path("/sys/bus/usb/devices", reader.port).glob(f"{reader.port}:*.0/driver")
    return next((link.readlink().name for link in links), None)


def access_problem(reader: Attached) -> str | None:
    """Returns why the reader cannot be opened, as far as Linux shows without trying, or None."""
    node = Path(f"/dev/bus/usb/{reader.device.bus:03}/{reader.device.address:03}")
    if node.exists() and not os.access(node, os.R_OK | os.W_OK):
        return no_permission(reader)
    return BUSY if holder(reader) == "usbfs" else None


class UsbDevice:
    """A reader that is opened for one owner, and read against a deadline."""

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
