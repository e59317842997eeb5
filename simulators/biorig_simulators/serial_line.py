"""The device's end of a serial line: a pty, or a loopback socket where there is none."""

import os
import select
import socket
from abc import abstractmethod
from contextlib import suppress
from pathlib import Path
from threading import Thread
from time import monotonic
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from biorig.plugin import WIRING
from biorig_simulators.base import PopulatedSimulator
from biorig_simulators.population import PopulationOptions

TICK_S = 0.05
WRITE_PATIENCE_S = 2  # then, as on a wire, what nobody reads is lost


class PtyLine:
    def __init__(self) -> None:
        self._open()

    def _open(self) -> None:
        import tty  # not on Windows

        # The host's end is kept open here too, or the pty would end with its first client.
        self._device, self._host = os.openpty()
        tty.setraw(self._host)
        os.set_blocking(self._device, False)
        self.address = os.ttyname(self._host)

    def read(self, wait_s: float = TICK_S) -> bytes:
        """Returns what arrives within that time."""
        with suppress(BlockingIOError):
            if select.select([self._device], [], [], wait_s)[0]:
                return os.read(self._device, 4096)
        return b""

    def write(self, data: bytes) -> None:
        deadline = monotonic() + WRITE_PATIENCE_S
        while data and monotonic() < deadline:
            try:
                data = data[os.write(self._device, data) :]
            except BlockingIOError:
                select.select([], [self._device], [], TICK_S)

    def replug(self) -> None:
        """Pulls the cable from under the host, and offers a new connection."""
        old = self._device, self._host
        self._open()  # first, so that the address never names a pty that has gone to somebody else
        for descriptor in old:
            os.close(descriptor)

    def close(self) -> None:
        os.close(self._device)
        os.close(self._host)


class SocketLine:
    """Serves one client at a time, as a serial-to-network bridge does."""

    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._client: socket.socket | None = None
        self.address = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"

    def read(self, wait_s: float = TICK_S) -> bytes:
        if not select.select([self._client or self._listener], [], [], wait_s)[0]:
            return b""
        if not self._client:
            self._client, _ = self._listener.accept()
            self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self._client.settimeout(WRITE_PATIENCE_S)
            return b""
        with suppress(OSError):
            if data := self._client.recv(4096):
                return data
        self.replug()
        return b""

    def write(self, data: bytes) -> None:
        if self._client:
            with suppress(OSError):
                self._client.sendall(data)

    def replug(self) -> None:
        if self._client:
            self._client.close()
        self._client = None

    def close(self) -> None:
        self.replug()
        self._listener.close()


class SerialOptions(PopulationOptions):
    boot_s: Annotated[float, Field(ge=0, le=60), WIRING] = 0  # deaf for this long
    transport: Annotated[Literal["pty", "socket"], WIRING] = (
        "pty" if hasattr(os, "openpty") else "socket"
    )


SerialOptionsT = TypeVar("SerialOptionsT", bound=SerialOptions, covariant=True)


class SerialSimulator(PopulatedSimulator[SerialOptionsT]):
    """A device on a serial line, which it serves from a thread of its own."""

    address_option = "port"

    @abstractmethod
    def serve(self) -> None:
        """Reads and answers `line` until `stopping` is set."""

    def start(self, memory: Path | None) -> None:
        self.line = PtyLine() if self.options.transport == "pty" else SocketLine()
        self.running.callback(self.line.close)
        thread = Thread(target=self.serve, name="biorig-serial-simulator", daemon=True)
        thread.start()
        self.running.callback(thread.join)

    @property
    def address(self) -> str:
        return self.line.address
