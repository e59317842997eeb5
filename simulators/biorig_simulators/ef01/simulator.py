"""Serves the module on a serial line. Its framing is written apart, to check the driver's."""

from collections.abc import Iterator
from pathlib import Path
from time import monotonic

from biorig.plugin import Cue
from biorig_simulators.base import Parts, Touch
from biorig_simulators.ef01.firmware import BAD_PACKET, Ef01SimulatorOptions, Firmware, Image, Reply
from biorig_simulators.references import Flash
from biorig_simulators.serial_line import SerialSimulator

COMMAND, DATA, ACK, LAST_DATA = 0x01, 0x02, 0x07, 0x08

BOOT_MARK = b"\x55"
DEFAULT_REPLIES = 4  # of which a fault strikes one: as many as a verification has

_START = bytes([0xEF, 0x01])


def frame(address: int, kind: int, payload: bytes) -> bytes:
    length = len(payload) + 2
    total = kind + length // 256 + length % 256 + sum(payload)
    head = [kind, length // 256, length % 256]
    return _START + address.to_bytes(4) + bytes([*head, *payload, total // 256 % 256, total % 256])


class Receiver:
    def __init__(self, address: int) -> None:
        self._address = address
        self._bytes = bytearray()

    def forget(self) -> None:
        """Drops a frame that stopped half-way, as a module does."""
        self._bytes.clear()

    def feed(self, data: bytes) -> Iterator[tuple[int, bytes | None, bytes]]:
        """Yields each whole frame for this address: kind, payload (None if corrupt) and bytes."""
        waiting = self._bytes
        waiting += data
        while (start := waiting.find(_START)) >= 0 and len(waiting) >= start + 9:
            end = start + 9 + waiting[start + 7] * 256 + waiting[start + 8]
            if len(waiting) < end:
                return
            raw = bytes(waiting[start:end])
            del waiting[:end]
            if raw[2:6] == self._address.to_bytes(4):
                kind, payload = raw[6], raw[9:-2]
                is_sound = payload and raw == frame(self._address, kind, payload)
                yield kind, payload if is_sound else None, raw


def _old_accept(command: bytes) -> bytes:
    """Returns a stale accept of the right shape for this command, which names its slot."""
    score = (200).to_bytes(2)
    return b"\0" + {0x04: command[11:13] + score, 0x03: score}.get(command[9], b"")


class Ef01Simulator(SerialSimulator[Ef01SimulatorOptions]):
    schema = Ef01SimulatorOptions

    def __init__(self, options: Ef01SimulatorOptions) -> None:
        super().__init__(options)
        self._touch: Image | None = None
        self._injected: Touch | None = None  # with a fault that is on its way
        self._replies_left = 0  # up to the one that it strikes
        self._player: Iterator[None] | None = None
        self._is_booting = options.boot_s > 0
        self._is_dead = False

    def start(self, memory: Path | None) -> None:
        self.flash = Flash(memory)
        self._firmware = Firmware(self.options, self.population, self.flash, self._capture)
        super().start(memory)

    def present(self, cue: Cue) -> None:
        touch = self.touch(cue, self.options.faults)
        self._injected = None
        if touch.fault and touch.fault != "blind":
            self._replies_left = self.options.faults.reply or touch.random.randint(
                1, DEFAULT_REPLIES
            )
            self._injected = touch
        self._touch = None if touch.fault == "blind" else Image(touch.sample)

    def lift(self) -> None:
        self._touch = None

    def play(self, subject: str) -> None:
        self._player = self.playing(subject)  # in step with the client's polls

    def _capture(self) -> Image | None:
        if self._player:
            next(self._player)
        return self._touch

    def serve(self) -> None:
        receiver = Receiver(self.options.address)
        while not self.stopping.is_set():
            data = self.line.read()
            if self._is_dead or monotonic() < self._firmware.deaf_until:
                continue
            if self._is_booting:
                self._is_booting = False
                self.line.write(BOOT_MARK)
            if not data:
                receiver.forget()
            for kind, payload, raw in receiver.feed(data):
                if kind == COMMAND:
                    self._answer(payload, raw)
                elif payload:
                    self._firmware.data(payload, kind == LAST_DATA)

    def _answer(self, payload: bytes | None, command: bytes) -> None:
        try:
            reply = self._framed(self._firmware.command(payload) if payload else BAD_PACKET)
        except OSError:
            return  # this machine's full disk must pass for the bench's fault, not the TOE's
        injected, self._replies_left = self._injected, self._replies_left - 1
        if not injected or self._replies_left:
            self.line.write(reply)
            return
        self.send(self._spoiled(injected, command, reply), self.line.write)
        if injected.fault == "unplug":
            self.line.replug()
        elif injected.fault == "restart":
            self._firmware.boot()
            self._is_booting = True
        self._is_dead = injected.fault == "dead"

    def _spoiled(self, touch: Touch, command: bytes, reply: bytes) -> Parts:
        address, at = self.options.address, touch.random.randrange(len(reply))
        flipped = reply[at] ^ 1 << touch.random.randrange(8)
        return self.options.faults.spoil(
            touch,
            reply,
            at=5,
            corrupt=[reply[:at] + bytes([flipped]) + reply[at + 1 :]],
            cut=[reply[:at] + reply[at + 1 :]],
            stale=[frame(address, ACK, _old_accept(command)), 0.005, reply],
            echo=[command + reply],
            bad_packet=[frame(address, ACK, b"\x01")],
            unplug=[reply[:5]],
        )

    def _framed(self, reply: Reply) -> bytes:
        address, size = self.options.address, self._firmware.packet_bytes
        frames = [frame(address, ACK, bytes([reply.code]) + reply.results)]
        for start in range(0, len(reply.data), size):
            kind = DATA if start + size < len(reply.data) else LAST_DATA
            frames.append(frame(address, kind, reply.data[start : start + size]))
        return b"".join(frames)
