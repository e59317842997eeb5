"""What runs in the process that loads libfprint."""

from collections.abc import Callable
from typing import Any, TypeVar

from biorig.plugin import BenchFault
from biorig_adapters.libfprint.choice import environment
from biorig_drivers.libfprint.library import Failed, Failure, LibraryError
from biorig_drivers.libfprint.reader import Description, Reader
from biorig_drivers.usb_bus import UsbError

T = TypeVar("T")


class Child:
    """Holds the reader, in the process that loads libfprint."""

    def __init__(self) -> None:
        self._reader = Reader()

    def call(self, method: Callable[..., T], *args: Any) -> T | Failure:
        try:
            return method(self._reader, *args)
        except Failed as failed:
            return failed.failure
        except (LibraryError, UsbError) as error:
            raise BenchFault(str(error)) from error


def open_reader(reader: Reader, address: str | None) -> Description:
    return reader.open(environment(address))
