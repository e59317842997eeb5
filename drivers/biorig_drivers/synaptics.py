"""Synaptics match-on-chip fingerprint sensors over USB: their messages and operations."""

import struct
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from time import monotonic
from typing import NamedTuple

from biorig_drivers.usb_bus import Model, UsbDevice, UsbError

# Those that libfprint 1.94.5 drives with this protocol.
_PRODUCTS = "00BD 00C2 00DF 00F0 00F9 00FC 0100 0103 0104 0123 0126 0129 015F 0168"
MODELS = tuple(Model(0x06CB, int(product, 16)) for product in _PRODUCTS.split())

FINGER_EVENT, GENERAL_ERROR = 0x91, 0xC1
CAPTURED, PROGRESS = 0x60, 0x55

_REPLY_MARK = b"\x00\x00\xfe"
_VERSION = struct.Struct("<HIIBBBBBBBB6s")

_OUT, _IN, _INTERRUPT = 0x01, 0x81, 0x83
_VERSION_SIZE, _REPLY_SIZE, _INTERRUPT_SIZE = 40, 266, 7
_GET_VERSION, _FETCH = b"\x01", b"\xa8"
_MESSAGE_WAITS = 0x04

_FINGER = b"\x01"  # each user id has one finger here


class Command(NamedTuple):
    """The ids of a command, and of the replies that it may get."""

    name: str
    op: int
    success: int
    failure: int
    interim: tuple[int, ...] = ()  # the first says that the sensor waits for a finger


# There is none for erasing everything: the sensor may hold other people's templates.
INIT = Command("init", 0x11, 0x13, 0x12)
ENROL = Command("enrol", 0x51, 0x59, 0x58, (0x54, CAPTURED, PROGRESS, 0x56, 0x57))
VERIFY = Command("verify", 0x65, 0x68, 0x67, (0x66, CAPTURED))
DELETE = Command("delete", 0x81, 0x83, 0x82, (0x87,))
CANCEL = Command("cancel", 0x41, 0x42, 0x43)
POWER_DOWN = Command("power down", 0xA1, 0xA2, 0xA3)


class Code(IntEnum):
    NOT_INITIALISED = 101
    BUSY = 102
    DENIED = 103
    CORRUPT_MESSAGE = 110
    INVALID_PARAMETER = 111
    UNKNOWN_MESSAGE = 112
    TIMED_OUT = 113
    BAD_TOUCH = 213
    ENROLMENT_FAILED = 302
    ALREADY_ENROLLED = 303
    BAD_IMAGE = 304
    NO_MATCH = 404
    STORE_FULL = 501
    STORE_EMPTY = 502
    NO_SUCH_RECORD = 504
    SPOOF = 801


class Refused(Exception):
    """The sensor answered with a failure."""

    def __init__(self, code: int) -> None:
        words = next((known.name for known in Code if known == code), "an error")
        super().__init__(f"the sensor reported {words.lower().replace('_', ' ')} ({code})")
        self.code = code

    @property
    def is_unknown_user(self) -> bool:
        return self.code in (Code.STORE_EMPTY, Code.NO_SUCH_RECORD)


class Message(NamedTuple):
    seq: int  # of the command that it answers; 0 for an event
    id: int
    payload: bytes

    def number(self, size: int) -> int:
        if len(self.payload) != size:
            raise UsbError("the sensor sent a reply of the wrong length")
        return int.from_bytes(self.payload)


class Version(NamedTuple):
    firmware: str
    product: str
    serial: str


def encode(seq: int, command: Command, payload: bytes) -> bytes:
    return bytes([0xA7, 0xFE, seq, command.op, len(payload)]) + payload


def decode(data: bytes) -> Message:
    if len(data) < 6 or not data.startswith(_REPLY_MARK) or data[5] != len(data) - 6:
        raise UsbError("the sensor sent a corrupt or cut reply")
    return Message(data[3], data[4], data[6:])


def decode_version(data: bytes) -> Version:
    if len(data) < _VERSION.size or data[:2] != b"\0\0":
        raise UsbError("the sensor did not give its version")
    _, _, build, major, minor, _, product, _, _, _, patch, serial = _VERSION.unpack_from(data)
    return Version(f"{major}.{minor}.{patch} build {build}", f"{product:02X}", serial.hex())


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
        return decode_version(self._exchange(_GET_VERSION, _VERSION_SIZE))

    def send(self, command: Command, payload: bytes = b"") -> int:
        """Sends a command, and returns the number that its replies will bear."""
        self._seq = self._seq % 255 + 1
        self.trace(f"> {self._seq} {command.name}")
        self._fetch(encode(self._seq, command, payload))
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
        message = decode(self._exchange(request, _REPLY_SIZE))
        if message.id == FINGER_EVENT:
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


class Progress(NamedTuple):
    percent: int  # after a touch; it stays the same if that was of no use


class Stored(NamedTuple):
    user: bytes


class Matched(NamedTuple):
    user: bytes
    score: float


Result = Stored | Matched | Refused


class Sensor:
    """One sensor, whose calls all block. An operation that needs a finger is begun, then polled."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.result: Result | None = None  # of the enrolment or verification that was begun last
        self.has_captured = False  # in that operation
        self._waiting: tuple[int, Command] | None = None

    @property
    def is_running(self) -> bool:
        return self._waiting is not None

    def greet(self) -> Version:
        version = self.link.version()
        self.initialise()
        return version

    def initialise(self) -> None:
        try:
            self.call(INIT)
        except Refused as refusal:
            if refusal.code != Code.DENIED:  # which says that it is initialised already
                raise

    def begin_enrolment(self, user: bytes) -> None:
        self._begin(ENROL, b"\0" + _FINGER + user)

    def begin_verification(self, user: bytes) -> None:
        self._begin(VERIFY, user)

    def is_untouched(self, for_s: float) -> bool:
        """Returns whether the operation that was just begun finds no finger already there."""
        while not (self.link.finger_down or self.has_captured or self.result):
            if not (message := self.link.receive(for_s)):
                return True
            self._take(message)
        return False

    def poll(self, timeout_s: float) -> Progress | None:
        """Takes in one message at most. See `result` afterwards."""
        message = self.link.receive(timeout_s)
        return self._take(message) if message else None

    def cancel(self) -> None:
        """Stops the operation. A result that it had already reached is in `result` afterwards."""
        if self._waiting:
            self._cancel()

    def delete(self, user: bytes) -> bool:
        """Deletes a user, and returns whether the sensor had them."""
        try:
            echo = self.call(DELETE, _FINGER + user).payload
        except Refused as refusal:
            if refusal.is_unknown_user:
                return False
            raise
        if echo != _FINGER + user:
            raise UsbError("the sensor confirmed the deletion of another template")
        return True

    def power_down(self) -> None:
        self.call(POWER_DOWN)

    def call(self, command: Command, payload: bytes = b"") -> Message:
        """Sends a command, and returns the reply that reports success."""
        seq, reply = self._start(command, payload)
        deadline = monotonic() + self.link.timeout_s
        while reply.id != command.success:
            reply = self._reply(seq, command, deadline)
        return reply

    def _begin(self, command: Command, payload: bytes) -> None:
        self.cancel()
        seq, reply = self._start(command, payload)
        if reply.id != command.interim[0]:
            raise UsbError("the sensor answered before it had asked for a finger")
        self._waiting, self.result, self.has_captured = (seq, command), None, False

    def _start(self, command: Command, payload: bytes) -> tuple[int, Message]:
        try:
            return self._send(command, payload)
        except Refused as refusal:
            if refusal.code != Code.BUSY:
                raise
        self._cancel()  # what a program that died has left running
        return self._send(command, payload)

    def _send(self, command: Command, payload: bytes = b"") -> tuple[int, Message]:
        seq = self.link.send(command, payload)
        return seq, self._reply(seq, command, monotonic() + self.link.timeout_s)

    def _cancel(self) -> None:
        try:
            with suppress(Refused):  # there was nothing left to cancel
                self._send(CANCEL)
        finally:
            self._waiting = None

    def _reply(self, seq: int, command: Command, deadline: float) -> Message:
        while message := self.link.receive(deadline - monotonic()):
            if message.seq == seq:
                if _checked(message, command).id == command.failure:
                    raise Refused(message.number(2))
                return message
            self._take(message)
        raise UsbError(f"the sensor did not answer the command to {command.name}")

    def _take(self, message: Message) -> Progress | None:
        """Takes a message in. One that bears another command's number is stale, and is dropped."""
        if not self._waiting:
            return None
        seq, command = self._waiting
        if (message.seq, message.id) == (0, GENERAL_ERROR):
            self.result = self.result or Refused(message.number(2))  # it may still be running
        elif message.seq != seq:
            pass
        elif _checked(message, command).id == PROGRESS:
            return Progress(message.number(1))
        elif message.id == CAPTURED:
            self.has_captured = True
        elif message.id not in command.interim:
            self.result, self._waiting = _result(message, command), None
        return None


def _checked(message: Message, command: Command) -> Message:
    if message.id not in (command.success, command.failure, *command.interim):
        raise UsbError(f"the sensor's reply does not fit the command to {command.name}")
    return message


def _result(message: Message, command: Command) -> Result:
    payload = message.payload
    if message.id == command.failure:
        return Refused(message.number(2))
    if command is ENROL:
        return Stored(payload[1:])
    if len(payload) < 3:
        raise UsbError("the sensor sent a match without a score")
    return Matched(payload[3:], (100 * payload[0] + payload[1]) / 100)
