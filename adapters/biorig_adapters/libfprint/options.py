"""Which reader libfprint gets to see. It probes whatever it sees, which resets some sensors."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from biorig.plugin import WIRING, Options, Seconds
from biorig_adapters.usb_connection import usb_address
from biorig_drivers.libfprint.library import library
from biorig_drivers.libfprint.supported import known_readers
from biorig_drivers.upek import sensor as upek
from biorig_drivers.usb_bus import Attached, UsbError, access_problem, bus, choose, is_simulated

# One of libfprint's virtual drivers, and the folder in which it is to listen.
_VIRTUAL = re.compile(r"(virtual_(?:device|device_storage|image)):(.+)")


def _address(text: str) -> str:
    if is_simulated(text):
        raise ValueError("is another adapter's simulator; start `biorig simulate libfprint`")
    return text if _VIRTUAL.fullmatch(text) else usb_address(text)


class LibfprintOptions(Options):
    # Left out, it is the only reader.
    device: Annotated[Annotated[str, AfterValidator(_address)] | None, WIRING] = None
    reply_timeout_s: Annotated[Seconds, WIRING] = 10  # for any call into the library


def environment(address: str | None) -> dict[str, str]:
    """Returns the variables under which libfprint finds the chosen reader alone."""
    library()  # its absence is the first thing to say
    if virtual := _VIRTUAL.fullmatch(address or ""):
        driver, folder = virtual.groups()
        if not Path(folder).is_dir():
            raise UsbError("the folder in `device` does not exist; start `biorig simulate`")
        # Never a path as it was typed, since libfprint deletes whatever is there.
        return _only(driver) | {f"FP_{driver.upper()}": str(Path(folder, "reader.socket"))}
    known = known_readers()
    with bus() as attached:
        readers = [one for one in attached if known.get(one.id)]
    if not (readers or address):
        return {}  # it may be on SPI, or newer than the list
    chosen = choose(readers, address, "reader that libfprint drives")
    if problem := access_problem(chosen):
        raise UsbError(problem)
    drivers = [_driver(one, known) for one in readers]
    if drivers.count(_driver(chosen, known)) > 1:
        raise UsbError("libfprint would probe both readers of this kind; unplug the other one")
    return _only(_driver(chosen, known)) if len(readers) > 1 else {}


def _driver(reader: Attached, known: dict[str, str | None]) -> str:
    """Returns a reader's driver. The list names only the first of the two that share UPEK's id."""
    is_upek = any(model.fits(reader) for model in upek.MODELS)
    return "upektc_img" if is_upek else str(known[reader.id])


def _only(driver: str) -> dict[str, str]:
    return dict.fromkeys(("FP_DRIVERS_WHITELIST", "FP_DRIVERS_ALLOWLIST"), driver)  # old and new
