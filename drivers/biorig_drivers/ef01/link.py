"""One command at a time, and its reply.

Frames carry no sequence number, so a late reply looks like the next one. Hence nothing may be
waiting when a command goes out, each reply must have its command's shape, and after any doubt
the link refuses to go on until it is reset.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from biorig_drivers.ef01 import frames
from biorig_drivers.ef01.codes import Code, Op, in_words
from biorig_drivers.ef01.frames import Frame, Kind
from biorig_drivers.serial_port import LinkError, SerialPort

MAX_TRANSFER_BYTES = 1 << 18  # several times the largest image

# Only these have their bytes traced, which are buffers, slots and scores. Others hold the password.
_TRACED_IN_FULL = {Op.EXTRACT, Op.COMPARE, Op.SEARCH, Op.STORE, Op.LOAD, Op.DELETE}


class Refused(Exception):
    """The module understood a command, and answered that it failed."""

    def __init__(self, op: Op, code: int, results: bytes) -> None:
        super().__init__(f"{op.name.lower().replace('_', ' ')}: {in_words(code)}")
        self.code = code
        self.results = results


class OutOfStep(LinkError):
    """Something came that is not the reply to the last command."""


class Link:
    def __init__(
        self, port: SerialPort, address: int, timeout_s: float, trace: Callable[[str], None]
    ) -> None:
        self.port = port
        self.timeout_s = timeout_s
        self._address = address
        self._trace = trace
        self._in_step = False

    def reset(self, deadline: float) -> None:
        self.port.drain(deadline)
        self._in_step = True

    def command(self, op: Op, arguments: bytes = b"", results: int | None = 0) -> bytes:
        """Returns what follows the OK code: `results` bytes of it, or any number for None."""
        sent = _traced(op, op.name, arguments)
        with self._exchange(sent):
            if unread := self.port.unread():
                frames.refuse_boot_mark(unread)
                raise OutOfStep("the module sent something that was not asked for")
            self.port.write(
                frames.encode(Frame(Kind.COMMAND, bytes([op]) + arguments), self._address)
            )
            kind, payload = self._receive()
            code, rest = payload[0], payload[1:]
            # A failure may come without its results.
            fits = results in (None, len(rest)) or (code != Code.OK and not rest)
            if kind != Kind.ACK or not fits:
                raise OutOfStep("a frame came that is not the reply to the command")
        self._trace(f"{sent} -> {_traced(op, in_words(code), rest)}")
        if code != Code.OK:
            raise Refused(op, code, rest)
        return rest

    def transfer(self) -> bytes:
        """Returns the data frames that follow an ack, joined."""
        data = bytearray()
        with self._exchange("data"):
            while len(data) < MAX_TRANSFER_BYTES:
                kind, payload = self._receive()
                if kind not in (Kind.DATA, Kind.LAST_DATA):
                    break
                data += payload
                if kind == Kind.LAST_DATA:
                    self._trace(f"data -> {len(data)} bytes")
                    return bytes(data)
            raise OutOfStep("a transfer did not end with its last frame")

    def _receive(self) -> Frame:
        deadline = monotonic() + self.timeout_s
        return frames.decode(lambda size: self.port.read(size, deadline), self._address)

    @contextmanager
    def _exchange(self, name: str) -> Iterator[None]:
        if not self._in_step:
            raise LinkError("an earlier exchange with the module failed")
        self._in_step = False
        try:
            yield
        except LinkError as error:
            self._trace(f"{name} -> {error}")
            raise
        self._in_step = True


def _traced(op: Op, words: str, data: bytes) -> str:
    return f"{words} {data.hex()}" if data and op in _TRACED_IN_FULL else words
