"""What is on a USB bus, and picking one reader from it. Nothing here talks to a device."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

SIMULATED = "simulated://"  # then host:port, where a simulator serves its bus
ADDRESS = re.compile(rf"\d+-\d+(\.\d+)*|{SIMULATED}[\w.-]+:\d{{1,5}}")
BUSY = "the reader is busy; close the program that has it open (often: systemctl stop fprintd)"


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
