"""The sensor's operations. One that waits for a finger is begun, and then polled."""

from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from biorig_drivers.synaptics import messages
from biorig_drivers.synaptics.link import Link
from biorig_drivers.synaptics.messages import Code, Command, Message, Refused, Version
from biorig_drivers.usb_bus import UsbError

_FINGER = b"\x01"  # each user id has one finger here


class Progress(NamedTuple):
    percent: int  # after a touch; it stays the same if that was of no use


class Stored(NamedTuple):
    user: bytes


class Matched(NamedTuple):
    user: bytes
    score: float


Result = Stored | Matched | Refused


class Sensor:
    """One sensor. All of its calls block."""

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
            self.call(messages.INIT)
        except Refused as refusal:
            if refusal.code != Code.DENIED:  # which says that it is initialised already
                raise

    def begin_enrolment(self, user: bytes) -> None:
        self._begin(messages.ENROL, b"\0" + _FINGER + user)

    def begin_verification(self, user: bytes) -> None:
        self._begin(messages.VERIFY, user)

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
            echo = self.call(messages.DELETE, _FINGER + user).payload
        except Refused as refusal:
            if refusal.is_unknown_user:
                return False
            raise
        if echo != _FINGER + user:
            raise UsbError("the sensor confirmed the deletion of another template")
        return True

    def power_down(self) -> None:
        self.call(messages.POWER_DOWN)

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
                self._send(messages.CANCEL)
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
        if (message.seq, message.id) == (0, messages.GENERAL_ERROR):
            self.result = self.result or Refused(message.number(2))  # it may still be running
        elif message.seq != seq:
            pass
        elif _checked(message, command).id == messages.PROGRESS:
            return Progress(message.number(1))
        elif message.id == messages.CAPTURED:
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
    if command is messages.ENROL:
        return Stored(payload[1:])
    if len(payload) < 3:
        raise UsbError("the sensor sent a match without a score")
    return Matched(payload[3:], (100 * payload[0] + payload[1]) / 100)
