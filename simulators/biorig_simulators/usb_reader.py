"""A simulated reader's end of the cable: its endpoints, and what goes wrong with them."""

import errno
from collections import deque
from random import Random
from threading import Condition, Event
from time import monotonic
from typing import Literal, NamedTuple, Protocol

BULK, INTERRUPT = 2, 3
PACKET = 64

Obstacle = Literal["no_permission", "busy", "kernel_driver", "stuck_driver", "twin"]


class Firmware(Protocol):
    """A reader's side of its protocol. Each call is made under the reader's lock."""

    usb_id: tuple[int, int, int]  # vendor, product, release
    endpoints: tuple[tuple[int, int], ...]  # the address and kind of each
    outbox: deque[bytes]  # for the bulk IN endpoint

    def control(self, request: tuple[int, ...], data: bytes) -> None: ...

    def write(self, data: bytes) -> None: ...

    def interrupt(self) -> bytes | None: ...

    def boot(self) -> None: ...

    def stale(self, reply: bytes) -> list[bytes]:
        """Returns what is sent instead of a reply, when a convincing old one comes first."""


class InjectedFault(NamedTuple):
    kind: str
    reply: int  # counted from the presentation
    random: Random
    delay_s: float


class Reader:
    def __init__(self, firmware: Firmware, obstacle: Obstacle | None, stopping: Event) -> None:
        self.firmware = firmware
        self.obstacle = obstacle
        self.stopping = stopping
        self.changed = Condition()
        self.address = 2
        held = obstacle in ("busy", "kernel_driver", "stuck_driver")
        self.holder: object = obstacle if held else None  # of the interface
        self._injected: InjectedFault | None = None
        self._transfers: deque[bytes] = deque()  # on their way to the host
        self._not_before = 0.0
        self._is_dead = False

    def aim(self, injected: InjectedFault | None) -> None:
        self._injected = injected

    def reset(self) -> None:
        self._transfers.clear()
        self.firmware.outbox.clear()
        self._not_before = 0

    def control(self, request: tuple[int, ...], data: bytes) -> None:
        self.reset()
        self.firmware.control(request, data)

    def write(self, data: bytes) -> None:
        self.firmware.write(data)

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
        injected = self._injected
        self._injected = injected._replace(reply=injected.reply - 1) if injected else None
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
