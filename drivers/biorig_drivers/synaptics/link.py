"""Numbered commands out, and the messages that answer them in."""

from collections import deque
from collections.abc import Callable
from time import monotonic

from biorig_drivers.synaptics import messages
from biorig_drivers.synaptics.messages import Command, Message, Version
from biorig_drivers.usb_bus import UsbError
from biorig_drivers.usb_device import UsbDevice

_OUT, _IN, _INTERRUPT = 0x01, 0x81, 0x83
_VERSION_SIZE, _REPLY_SIZE, _INTERRUPT_SIZE = 40, 266, 7
_GET_VERSION, _FETCH = b"\x01", b"\xa8"
_MESSAGE_WAITS = 0x04


class Link:
    """The USB exchange. One transfer answers each write, and an interrupt announces any more."""

    def __init__(self, usb: UsbDevice, timeout_s: float, trace: Callable[[str], None]) -> None:
        self.timeout_s = timeout_s
        self.trace = trace
        self.finger_down = False  # as the sensor last said
        self._usb = usb
        self._seq = 0
        self._unread: deque[Message] = deque()

    def version(self) -> Version:
        self.trace("> version")
        return messages.decode_version(self._exchange(_GET_VERSION, _VERSION_SIZE))

    def send(self, command: Command, payload: bytes = b"") -> int:
        """Sends a command, and returns the number that its replies will bear."""
        self._seq = self._seq % 255 + 1
        self.trace(f"> {self._seq} {command.name}")
        self._fetch(messages.encode(self._seq, command, payload))
        return self._seq

    def receive(self, timeout_s: float) -> Message | None:
        deadline, left = monotonic() + timeout_s, timeout_s
        while not self._unread:
            status = self._usb.read(_INTERRUPT, _INTERRUPT_SIZE, left)
            if status is None:
                return None
            if status[0] & _MESSAGE_WAITS:
                self._fetch(_FETCH)
            left = deadline - monotonic()
        return self._unread.popleft()

    def _fetch(self, request: bytes) -> None:
        message = messages.decode(self._exchange(request, _REPLY_SIZE))
        if message.id == messages.FINGER_EVENT:
            self.finger_down = bool(message.number(1))
            self.trace("< finger down" if self.finger_down else "< finger up")
        else:
            # Enough for a code, a percentage or a score, and too little for a user id.
            self.trace(f"< {message.seq} {message.id:02X} {message.payload[:2].hex()}".rstrip())
        self._unread.append(message)

    def _exchange(self, request: bytes, size: int) -> bytes:
        self._usb.write(_OUT, request)
        if (reply := self._usb.read(_IN, size, self.timeout_s)) is None:
            raise UsbError("the sensor did not answer")
        return reply
