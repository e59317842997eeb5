"""A USB bus with one simulated reader: its endpoints, their faults, and pyusb's calls on them."""

import errno
import json
import os
import socket
from collections import deque
from contextlib import suppress
from random import Random
from threading import Condition, Event
from time import monotonic
from typing import Any, Literal, NamedTuple, Protocol

BULK, INTERRUPT = 2, 3
PACKET = 64

Obstacle = Literal["no_permission", "busy", "kernel_driver", "stuck_driver", "twin"]

_MAX_CALL_BYTES = 1 << 16
# pyusb copies these from every descriptor, though no driver here reads them.
_UNREAD = dict.fromkeys(
    """bLength bDescriptorType bcdUSB bDeviceClass bDeviceSubClass bDeviceProtocol bMaxPacketSize0
    iManufacturer iProduct iSerialNumber speed wTotalLength iConfiguration bmAttributes bMaxPower
    extra_descriptors bInterfaceClass bInterfaceSubClass bInterfaceProtocol iInterface bInterval
    bRefresh bSynchAddress wMaxPacketSize""".split(),  # noqa: SIM905
    0,
)


class Firmware(Protocol):
    """A reader's side of its protocol. Each call is made under the reader's lock."""

    usb_id: tuple[int, int, int]  # vendor, product, release
    endpoints: tuple[tuple[int, int], ...]  # the address and kind of each
    outbox: deque[bytes]  # for the bulk IN endpoint

    def control(self, request: tuple[int, ...], data: bytes) -> None: ...

    def write(self, data: bytes) -> None: ...

    def interrupt(self) -> bytes | None: ...

    def boot(self) -> None: ...

    def take_off(self) -> None: ...

    def stale(self, reply: bytes) -> list[bytes]:
        """Returns what is sent instead of a reply, when a convincing old one comes first."""


class InjectedFault(NamedTuple):
    kind: str
    reply: int  # counted from the presentation
    random: Random
    delay_s: float


class Reader:
    """A reader's end of the cable: its endpoints, and what goes wrong with them."""

    def __init__(self, firmware: Firmware, obstacle: Obstacle | None, stopping: Event) -> None:
        self.firmware = firmware
        self.obstacle = obstacle
        self.stopping = stopping
        self.changed = Condition()
        self.address = 2
        held = obstacle in ("busy", "kernel_driver", "stuck_driver")
        self.holder: object = obstacle if held else None  # of the interface
        self.injected: InjectedFault | None = None
        self._transfers: deque[bytes] = deque()  # on their way to the host
        self._not_before = 0.0
        self._is_dead = False

    def reset(self) -> None:
        self._transfers.clear()
        self.firmware.outbox.clear()
        self._not_before = 0

    def control(self, request: tuple[int, ...], data: bytes) -> None:
        self.reset()
        self.firmware.control(request, data)

    def read(self, endpoint: int, size: int, timeout_s: float) -> bytes:
        deadline = monotonic() + timeout_s
        is_interrupt = (endpoint, INTERRUPT) in self.firmware.endpoints
        while not self.stopping.is_set():
            if not self._is_dead:
                data = self.firmware.interrupt() if is_interrupt else self._bulk(size)
                if data is not None:
                    return data
            if (now := monotonic()) >= deadline:
                raise OSError(errno.ETIMEDOUT, "")
            due = self._not_before if self._not_before > now else deadline
            self.changed.wait(min(due, deadline) - now)
        raise OSError(errno.ENODEV, "")

    def _bulk(self, size: int) -> bytes | None:
        while not self._transfers and self.firmware.outbox:
            self._transfers += self._spoiled(self.firmware.outbox.popleft())
        if not self._transfers or monotonic() < self._not_before:
            return None
        data = self._transfers.popleft()
        if len(data) > size:
            if size % PACKET:
                raise OSError(errno.EOVERFLOW, "")
            self._transfers.appendleft(data[size:])
        return data[:size]

    def _spoiled(self, reply: bytes) -> list[bytes]:
        injected = self.injected
        self.injected = injected._replace(reply=injected.reply - 1) if injected else None
        if not injected or injected.reply != 1:
            return [reply]
        match injected.kind:
            case "noise":
                return [injected.random.randbytes(injected.random.randint(1, 12)), reply]
            case "cut":
                return [reply[: injected.random.randrange(1, min(len(reply), 9))]]
            case "empty":
                return [b"", reply]
            case "stale":
                return self.firmware.stale(reply)
            case "late":
                self._not_before = monotonic() + injected.delay_s
                return [reply]
            case "stall":
                raise OSError(errno.EPIPE, "")
            case "unplug":
                self.address, self.holder = self.address % 127 + 1, None
                self.reset()
                self.firmware.boot()
                raise OSError(errno.ENODEV, "")
            case "hang":
                self.changed.wait_for(self.stopping.is_set)
        self._is_dead = injected.kind == "dead"
        return []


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
            raise OSError(errno.EACCES, "")
        return device

    def get_configuration(self, handle: int) -> int:
        self._live(handle)
        return 1

    def claim_interface(self, handle: int, interface: int) -> None:
        reader = self._live(handle)
        if reader.holder not in (None, self):
            raise OSError(errno.EBUSY, "")
        reader.holder = self

    def release_interface(self, *_: int) -> None:
        if self._reader.holder is self:
            self._reader.holder = None

    def is_kernel_driver_active(self, handle: int, interface: int) -> bool:
        return self._live(handle).holder in ("kernel_driver", "stuck_driver")

    def detach_kernel_driver(self, handle: int, interface: int) -> None:
        if self._live(handle).holder != "kernel_driver":
            raise OSError(errno.EPERM, "")
        self._reader.holder = None

    def attach_kernel_driver(self, handle: int, interface: int) -> None:
        self._live(handle).holder = "kernel_driver"

    def reset_device(self, handle: int) -> None:
        self._live(handle).reset()

    def ctrl_transfer(self, handle: int, request: list[int], data: str) -> int:
        self._live(handle).control(tuple(request), bytes.fromhex(data))
        return len(data) // 2

    def bulk_write(self, handle: int, endpoint: int, data: str) -> int:
        self._live(handle).firmware.write(bytes.fromhex(data))
        return len(data) // 2

    def bulk_read(self, handle: int, endpoint: int, size: int, timeout_ms: int) -> str:
        return self._live(handle).read(endpoint, size, timeout_ms / 1000).hex()

    def _live(self, handle: int) -> Reader:
        if handle != self._reader.address or self._reader.stopping.is_set():
            raise OSError(errno.ENODEV, "")
        return self._reader


_CALLS = {name: call for name, call in vars(Backend).items() if not name.startswith("_")}


def serve(reader: Reader, connection: socket.socket, *_: object) -> None:
    """Answers one client's calls, each of which is a line of JSON."""
    backend = Backend(reader)
    with suppress(OSError), connection.makefile("rb") as calls:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while line := calls.readline(_MAX_CALL_BYTES):
            with reader.changed:
                answer = _answer(backend, line)
            connection.sendall(json.dumps(answer).encode() + b"\n")
    backend.release_interface()  # as the kernel does for a process that dies


def _answer(backend: Backend, line: bytes) -> tuple[int, object]:
    try:
        name, *arguments = json.loads(line)
        return 0, _CALLS[name](backend, *arguments)
    except OSError as error:
        return error.errno or errno.EIO, os.strerror(error.errno or errno.EIO)
    except (ValueError, TypeError, LookupError):
        return errno.EINVAL, os.strerror(errno.EINVAL)
