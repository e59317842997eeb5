"""The calls of a pyusb backend, answered for one simulated reader, and served on loopback."""

import errno
import json
import os
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from typing import Any

from biorig_simulators.usb_reader import Reader

_MAX_CALL_BYTES = 1 << 16
# pyusb copies these from every descriptor, though no driver here reads them.
_UNREAD = dict.fromkeys(
    """bLength bDescriptorType bcdUSB bDeviceClass bDeviceSubClass bDeviceProtocol bMaxPacketSize0
    iManufacturer iProduct iSerialNumber speed wTotalLength iConfiguration bmAttributes bMaxPower
    extra_descriptors bInterfaceClass bInterfaceSubClass bInterfaceProtocol iInterface bInterval
    bRefresh bSynchAddress wMaxPacketSize""".split(),  # noqa: SIM905
    0,
)


def _failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))


class Backend:
    """One client's view of the bus. A device, and a handle on it, is its address there."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def enumerate_devices(self) -> list[int]:
        reader = self._reader
        return [reader.address, 0] if reader.obstacle == "twin" else [reader.address]

    def get_device_descriptor(self, device: int) -> dict[str, Any]:
        vendor, product, release = self._reader.firmware.usb_id
        port = 1 if device else 2
        place = {"bus": 1, "address": device, "port_number": port, "port_numbers": [port]}
        ids = {"idVendor": vendor, "idProduct": product, "bcdDevice": release}
        return _UNREAD | place | ids | {"bNumConfigurations": 1}

    def get_configuration_descriptor(self, *_: int) -> dict[str, Any]:
        return _UNREAD | {"bNumInterfaces": 1, "bConfigurationValue": 1}

    def get_interface_descriptor(self, *_: int) -> dict[str, Any]:
        count = len(self._reader.firmware.endpoints)
        return _UNREAD | {"bInterfaceNumber": 0, "bAlternateSetting": 0, "bNumEndpoints": count}

    def get_endpoint_descriptor(self, device: int, index: int, *_: int) -> dict[str, Any]:
        address, kind = self._reader.firmware.endpoints[index]
        return _UNREAD | {"bEndpointAddress": address, "bmAttributes": kind}

    def open_device(self, device: int) -> int:
        if self._reader.obstacle == "no_permission":
            raise _failure(errno.EACCES)
        return device

    def get_configuration(self, handle: int) -> int:
        self._live(handle)
        return 1

    def claim_interface(self, handle: int, interface: int) -> None:
        reader = self._live(handle)
        if reader.holder not in (None, self):
            raise _failure(errno.EBUSY)
        reader.holder = self

    def release_interface(self, *_: int) -> None:
        if self._reader.holder is self:
            self._reader.holder = None

    def is_kernel_driver_active(self, handle: int, interface: int) -> bool:
        return self._live(handle).holder in ("kernel_driver", "stuck_driver")

    def detach_kernel_driver(self, handle: int, interface: int) -> None:
        if self._live(handle).holder != "kernel_driver":
            raise _failure(errno.EPERM)
        self._reader.holder = None

    def attach_kernel_driver(self, handle: int, interface: int) -> None:
        self._live(handle).holder = "kernel_driver"

    def reset_device(self, handle: int) -> None:
        self._live(handle).reset()

    def ctrl_transfer(self, handle: int, request: list[int], data: str) -> int:
        self._live(handle).control(tuple(request), bytes.fromhex(data))
        return len(data) // 2

    def bulk_write(self, handle: int, endpoint: int, data: str) -> int:
        self._live(handle).write(bytes.fromhex(data))
        return len(data) // 2

    def bulk_read(self, handle: int, endpoint: int, size: int, timeout_ms: int) -> str:
        return self._live(handle).read(endpoint, size, timeout_ms / 1000).hex()

    def _live(self, handle: int) -> Reader:
        if handle != self._reader.address or self._reader.stopping.is_set():
            raise _failure(errno.ENODEV)
        return self._reader


_CALLS = {name: call for name, call in vars(Backend).items() if not name.startswith("_")}


class _Client(StreamRequestHandler):
    server: "BusServer"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        backend = Backend(self.server.reader)
        with suppress(OSError):
            while line := self.rfile.readline(_MAX_CALL_BYTES):
                self.wfile.write(json.dumps(self._answer(backend, line)).encode() + b"\n")
        backend.release_interface()  # as the kernel does for a process that dies

    def _answer(self, backend: Backend, line: bytes) -> tuple[int, object]:
        try:
            name, *arguments = json.loads(line)
            with self.server.reader.changed:
                return 0, _CALLS[name](backend, *arguments)
        except OSError as error:
            return error.errno or errno.EIO, os.strerror(error.errno or errno.EIO)
        except (ValueError, TypeError, LookupError):
            return errno.EINVAL, os.strerror(errno.EINVAL)


class BusServer(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, reader: Reader) -> None:
        super().__init__(("127.0.0.1", 0), _Client)
        self.reader = reader
