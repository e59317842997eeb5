"""The sensor's side of the protocol, written apart from the driver's as a check on it."""

import errno
from collections import deque
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Annotated

from pydantic import Field

from biorig.method.profile.fields import Share
from biorig.plugin import Cue
from biorig_simulators.base import Touch
from biorig_simulators.population import Population, SimulatedSample, uniform
from biorig_simulators.references import Flash
from biorig_simulators.usb_bus import BULK, INTERRUPT
from biorig_simulators.usb_simulator import UsbSimulator, UsbSimulatorOptions

TOUCHES = 8  # for an enrolment
BAD_TOUCHES = 3  # in a row end it

# Status, build time and number, 10.1, target, product, four more, the serial number, and a rest.
_VERSION = bytes(6) + (1).to_bytes(4, "little") + b"\x0a\x01\x01\x41" + bytes(4) + b"biorig"
_FAILURES = {0x11: 0x12, 0x41: 0x43, 0x51: 0x58, 0x65: 0x67, 0x81: 0x82, 0x84: 0x85, 0xA1: 0xA3}
_SAMPLE_BYTES = len(SimulatedSample(b"", b"", 0).pack())


class _Failure(Exception):
    """With the code that the sensor reports."""


@dataclass
class _Operation:
    seq: int
    op: int
    record: bytes  # the finger's number, then the user id
    good: int = 0
    bad: int = 0


class SynapticsFirmware:
    usb_id = 0x06CB, 0x00BD, 0
    endpoints: tuple[tuple[int, int], ...] = (0x01, BULK), (0x81, BULK), (0x83, INTERRUPT)

    def __init__(self, population: Population, flash: Flash, capacity: int, caught: float) -> None:
        self.outbox: deque[bytes] = deque()
        self._population, self._flash = population, flash
        self._capacity, self._caught = capacity, caught
        self._is_touched = False
        self._sample: SimulatedSample | None = None
        self.boot()

    def boot(self) -> None:
        self._messages: deque[bytes] = deque()
        self._operation: _Operation | None = None
        self._is_initialised = False
        self._has_told_of_finger = False

    def control(self, request: tuple[int, ...], data: bytes) -> None:
        raise OSError(errno.EPIPE, "")

    def interrupt(self) -> bytes | None:
        return b"\x06" + bytes(6) if self._messages else None

    def write(self, data: bytes) -> None:
        if data == b"\x01":
            self.outbox.append(_VERSION.ljust(38, b"\0"))
            return
        if data[:2] == b"\xa7\xfe" and len(data) >= 5 and data[4] == len(data) - 5:
            self._command(data[2], data[3], data[5:])
        elif data != b"\xa8":
            raise OSError(errno.EPIPE, "")
        if self._messages:
            self.outbox.append(self._messages.popleft())

    def stale(self, reply: bytes) -> list[bytes]:
        self._messages.appendleft(reply)
        seq = (self._seq - 2) % 255 + 1
        return [_message(seq, 0x68, b"\x63\x00" + self._record)]

    def put_down(self, sample: SimulatedSample | None) -> None:
        self._is_touched, self._sample = True, sample
        self._scan()

    def take_off(self) -> None:
        if self._has_told_of_finger:
            self._say(0, 0x91, b"\x00")
        self._is_touched = self._has_told_of_finger = False

    def _command(self, seq: int, op: int, payload: bytes) -> None:
        if op not in _FAILURES:
            self._say(0, 0xC1, (110).to_bytes(2))
            return
        try:
            self._obey(_Operation(seq, op, payload))
        except _Failure as failure:
            self._say(seq, _FAILURES[op], failure.args[0].to_bytes(2))

    def _obey(self, command: _Operation) -> None:
        seq, op = command.seq, command.op
        if op == 0x11:
            if self._is_initialised:
                raise _Failure(103)
            self._is_initialised = True
            return self._say(seq, 0x13, b"\0")
        if not self._is_initialised:
            raise _Failure(101)
        if op == 0x41:
            self._operation = None
            return self._say(seq, 0x42)
        if self._operation:
            raise _Failure(102)
        if op == 0xA1:
            self._is_initialised = False
            return self._say(seq, 0xA2)
        return self._use_store(command)

    def _use_store(self, command: _Operation) -> None:
        seq, op, slots = command.seq, command.op, self._flash.slots
        if op == 0x84:
            for erased in list(slots):
                self._flash.erase(erased)
            return self._say(seq, 0x86)
        if op == 0x51:
            command.record = command.record[1:]
            if self._slot(command.record) is not None:
                raise _Failure(303)
            if len(slots) >= self._capacity:
                raise _Failure(501)
            return self._await_finger(command, 0x54)
        if op == 0x65:
            command.record = b"\x01" + command.record
        if (slot := self._slot(command.record)) is None:
            raise _Failure(504 if slots else 502)
        if op == 0x65:
            return self._await_finger(command, 0x66)
        self._flash.erase(slot)
        return self._say(seq, 0x83, command.record)

    def _await_finger(self, command: _Operation, ready: int) -> None:
        self._operation, self._seq, self._record = command, command.seq, command.record
        self._say(command.seq, ready)
        self._scan()

    def _scan(self) -> None:
        operation = self._operation
        if not (operation and self._is_touched):
            return
        self._has_told_of_finger = True
        self._say(0, 0x91, b"\x01")
        self._say(operation.seq, 0x60)
        try:
            (self._enrol if operation.op == 0x51 else self._verify)(operation)
        except _Failure as failure:
            self._end(operation, _FAILURES[operation.op], failure.args[0].to_bytes(2))

    def _enrol(self, operation: _Operation) -> None:
        sample = self._sample
        operation.good += sample is not None
        operation.bad = 0 if sample else operation.bad + 1
        if operation.bad == BAD_TOUCHES:
            raise _Failure(304)
        self._say(operation.seq, 0x55, bytes([100 * operation.good // TOUCHES]))
        if sample and operation.good == TOUCHES:
            slot = next(slot for slot in count() if slot not in self._flash.slots)
            self._flash.write(slot, sample.pack() + operation.record)
            self._end(operation, 0x59, operation.record)

    def _verify(self, operation: _Operation) -> None:
        if not (sample := self._sample):
            raise _Failure(213)
        if (slot := self._slot(operation.record)) is None:
            raise _Failure(504)
        matches, score = self._population.match(sample, self._flash.slots[slot])
        if not matches:
            is_caught = sample.likeness >= 0 and uniform(sample.noise, "spoof") < self._caught
            raise _Failure(801 if is_caught else 404)
        hundredths = min(max(round(100 * score), 0), 25_599)
        self._end(operation, 0x68, bytes(divmod(hundredths, 100)) + operation.record)

    def _slot(self, record: bytes) -> int | None:
        stored = self._flash.slots.items()
        return next((slot for slot, data in stored if data[_SAMPLE_BYTES:] == record), None)

    def _end(self, operation: _Operation, reply: int, payload: bytes) -> None:
        self._operation = None
        self._say(operation.seq, reply, payload)

    def _say(self, seq: int, reply: int, payload: bytes = b"") -> None:
        self._messages.append(_message(seq, reply, payload))


def _message(seq: int, reply: int, payload: bytes) -> bytes:
    return bytes([0, 0, 0xFE, seq, reply, len(payload), *payload])


class SynapticsSimulatorOptions(UsbSimulatorOptions):
    capacity: Annotated[int, Field(ge=1, le=10_000)] = 100
    spoofs_caught: Share = 0.5  # of the attacks that do not match, those with the spoof code


class SynapticsSimulator(UsbSimulator[SynapticsSimulatorOptions]):
    schema = SynapticsSimulatorOptions
    replies = range(1, 4)  # finger down, captured, and the result
    enrolment_touches = TOUCHES

    def make_firmware(self, memory: Path | None) -> SynapticsFirmware:
        options, self.flash = self.options, Flash(memory)
        self.firmware = SynapticsFirmware(
            self.population, self.flash, options.capacity, options.spoofs_caught
        )
        return self.firmware

    def put_down(self, cue: Cue, touch: Touch) -> None:
        self.firmware.put_down(touch.sample)
