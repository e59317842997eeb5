"""The device's end of ADB over TCP, as far as `adb shell` needs it."""

import os
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from threading import Event, Lock, Semaphore, Thread
from time import monotonic

VERSION = 0x01000001
MAX_PAYLOAD = 256 * 1024
MAX_LINE_BYTES = 64 * 1024

_HEADER = struct.Struct("<4sIIIII")  # command, two arguments, length, byte sum, inverted command
_FRAME = struct.Struct("<BI")  # of shell v2: kind, length
_STDIN, _STDOUT, _EXIT, _CLOSE_STDIN = 0, 1, 3, 4


class Stream:
    """One `adb shell`. Without shell v2 it is a terminal, which echoes and ends lines in CR LF."""

    def __init__(self, link: "Link", ids: tuple[int, int], framed: bool) -> None:
        self.link = link
        self.ids = ids
        self.framed = framed
        self.closed = Event()
        self.may_write = Semaphore()
        self._lines: SimpleQueue[bytes | None] = SimpleQueue()
        self._frames = self._typed = b""

    def write(self, data: bytes) -> None:
        size = MAX_PAYLOAD // 4
        for part in (data[start : start + size] for start in range(0, len(data), size)):
            framed = _FRAME.pack(_STDOUT, len(part)) + part
            self._send(framed if self.framed else part.replace(b"\n", b"\r\n"))

    def lines(self) -> Iterator[str]:
        for line in iter(self._lines.get, None):
            if not self.framed:
                self.write(b"sim:/ $ " + line + b"\n")
            yield line.decode(errors="replace")

    def feed(self, data: bytes) -> None:
        if self.framed:
            self._frames += data
        else:
            self._type(data)
        while len(self._frames) >= _FRAME.size:
            kind, length = _FRAME.unpack_from(self._frames)
            if len(self._frames) < (end := _FRAME.size + length):
                break
            if kind == _STDIN:
                self._type(self._frames[_FRAME.size : end])
            elif kind == _CLOSE_STDIN:
                self._lines.put(None)
            self._frames = self._frames[end:]

    def exit(self, status: int) -> None:
        if self.framed:
            self._send(_FRAME.pack(_EXIT, 1) + bytes([status]))
        self.may_write.acquire()
        self.link.send(b"CLSE", *self.ids)

    def close(self) -> None:
        self.closed.set()
        self._lines.put(None)
        self.may_write.release(2)

    def _type(self, data: bytes) -> None:
        *lines, rest = (self._typed + data).split(b"\n")
        self._typed = rest[:MAX_LINE_BYTES]
        for line in lines:
            self._lines.put(line)

    def _send(self, payload: bytes) -> None:
        if not self.closed.is_set():
            self.may_write.acquire()  # each WRTE waits for the OKAY of the last
            self.link.send(b"WRTE", *self.ids, payload)


class Link:
    """One adb server's connection."""

    def __init__(self, connection: socket.socket, adbd: "Adbd") -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = connection
        self._adbd = adbd
        self._sending = Lock()
        self._streams: dict[int, Stream] = {}
        self._ids = count(1)

    def send(self, command: bytes, first: int, second: int, payload: bytes = b"") -> None:
        inverted = int.from_bytes(command, "little") ^ 0xFFFFFFFF
        header = _HEADER.pack(command, first, second, len(payload), sum(payload), inverted)
        with self._sending, suppress(OSError):
            self._socket.sendall(header + payload)

    def cut(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def serve(self) -> None:
        with suppress(OSError, struct.error), self._socket, self._socket.makefile("rb") as wire:
            while True:
                command, first, second, length, _, _ = _HEADER.unpack(wire.read(_HEADER.size))
                if length > MAX_PAYLOAD:
                    break
                self._handle(command, first, second, wire.read(length))
        for stream in self._streams.values():
            stream.close()

    def _handle(self, command: bytes, first: int, second: int, payload: bytes) -> None:
        if command in (b"CNXN", b"AUTH"):
            self._greet(is_public_key=(command, first) == (b"AUTH", 3))
        elif command == b"OPEN":
            self._open(first, payload.rstrip(b"\0").decode(errors="replace"))
        elif stream := self._streams.get(second):
            if command == b"OKAY":
                stream.may_write.release()
            elif command == b"WRTE":
                self.send(b"OKAY", *stream.ids)
                stream.feed(payload)
            elif command == b"CLSE":
                self._streams.pop(second).close()

    def _greet(self, is_public_key: bool) -> None:
        if self._adbd.state == "device":
            features = "shell_v2,cmd" if self._adbd.shell_v2 else "cmd"
            names = "".join(f"ro.product.{key}=Simulated;" for key in ("name", "model", "device"))
            self.send(b"CNXN", VERSION, MAX_PAYLOAD, f"device::{names}features={features}".encode())
        elif self._adbd.state == "unauthorized" and not is_public_key:  # nobody taps Allow
            self.send(b"AUTH", 1, 0, os.urandom(20))

    def _open(self, host_id: int, service: str) -> None:
        name, _, command = service.partition(":")
        kind, *flags = name.split(",")
        if kind not in ("shell", "exec"):
            self.send(b"CLSE", 0, host_id)
            return
        own_id = next(self._ids)
        stream = self._streams[own_id] = Stream(self, (own_id, host_id), "v2" in flags)
        self.send(b"OKAY", *stream.ids)
        Thread(target=lambda: stream.exit(self._adbd.run(command, stream)), daemon=True).start()


class Adbd:
    """Serves ADB. `run` gets each command and its stream, on a thread, and gives the status."""

    def __init__(self, run: Callable[[str, Stream], int], state: str, shell_v2: bool) -> None:
        self.run = run
        self.state = state
        self.shell_v2 = shell_v2
        self._links: set[Link] = set()
        self._away_until = 0.0

    def unplug(self, seconds: float) -> None:
        self._away_until = monotonic() + seconds
        for link in self._links.copy():
            link.cut()

    def serve(self, connection: socket.socket, *_: object) -> None:
        link = Link(connection, self)
        self._links.add(link)
        if monotonic() < self._away_until:
            link.cut()
        link.serve()
        self._links.discard(link)
