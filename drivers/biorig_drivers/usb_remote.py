"""A pyusb backend that passes each call to a simulator's, as a line of JSON.

Each has a connection of its own, so no bench sees another's bus, or this machine's.
"""

import errno
import json
import socket
from array import array
from functools import partialmethod
from types import SimpleNamespace
from typing import Any

import usb.backend
import usb.core

_CONNECT_TIMEOUT_S = 2


def _descriptor(fields: dict[str, Any]) -> SimpleNamespace:
    return SimpleNamespace(**fields)


class RemoteBackend(usb.backend.IBackend):  # type: ignore[misc]
    def __init__(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        self.connection = socket.create_connection((host, int(port)), _CONNECT_TIMEOUT_S)
        self.connection.settimeout(None)  # a transfer's time-out is kept at the far end

    def _call(self, name: str, *arguments: object) -> Any:
        try:
            self.connection.sendall(json.dumps([name, *arguments]).encode() + b"\n")
            with self.connection.makefile("rb") as answers:
                number, result = json.loads(answers.readline(), object_hook=_descriptor)
        except (OSError, ValueError, TypeError):
            number, result = errno.ENODEV, "No such device"
        if number:
            kind = usb.core.USBTimeoutError if number == errno.ETIMEDOUT else usb.core.USBError
            raise kind(result, errno=number)
        return result

    enumerate_devices = partialmethod(_call, "enumerate_devices")
    get_device_descriptor = partialmethod(_call, "get_device_descriptor")
    get_configuration_descriptor = partialmethod(_call, "get_configuration_descriptor")
    get_interface_descriptor = partialmethod(_call, "get_interface_descriptor")
    get_endpoint_descriptor = partialmethod(_call, "get_endpoint_descriptor")
    open_device = partialmethod(_call, "open_device")
    get_configuration = partialmethod(_call, "get_configuration")
    claim_interface = partialmethod(_call, "claim_interface")
    release_interface = partialmethod(_call, "release_interface")
    is_kernel_driver_active = partialmethod(_call, "is_kernel_driver_active")
    detach_kernel_driver = partialmethod(_call, "detach_kernel_driver")
    attach_kernel_driver = partialmethod(_call, "attach_kernel_driver")
    reset_device = partialmethod(_call, "reset_device")

    def close_device(self, handle: int) -> None:
        """Does nothing: the far end lets go of everything when the connection ends."""

    def ctrl_transfer(self, handle: int, *setup: Any) -> Any:
        *request, data, _ = setup
        return self._call("ctrl_transfer", handle, request, data.tobytes().hex())

    def bulk_write(self, handle: int, endpoint: int, _: int, data: "array[int]", ms: int) -> Any:
        return self._call("bulk_write", handle, endpoint, data.tobytes().hex())

    def bulk_read(self, handle: int, endpoint: int, _: int, into: "array[int]", ms: int) -> int:
        data = bytes.fromhex(self._call("bulk_read", handle, endpoint, len(into), ms))
        into[: len(data)] = array("B", data)
        return len(data)

    intr_read = bulk_read
