"""Serves the module on a serial line. Its framing is written apart, to check the driver's."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from threading import Thread
from time import monotonic
from typing import NamedTuple

from biorig.plugin import Cue
from biorig_simulators.base import PopulatedSimulator
from biorig_simulators.ef01.firmware import BAD_PACKET, Ef01SimulatorOptions, Firmware, Image, Reply
from biorig_simulators.references import Flash
from biorig_simulators.serial_line import open_line

COMMAND, DATA, ACK, LAST_DATA = 0x01, 0x02, 0x07, 0x08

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


DEFAULT_REPLIES = 4  # as many as a verification has


class InjectedFault(NamedTuple):
    kind: str
    reply: int
    random: Random


def spoil(
    injected: InjectedFault, command: bytes, reply: bytes, delay_s: float
) -> list[bytes | float]:
    """Returns what is sent in place of a reply: bytes, and pauses in seconds."""
    random, address = injected.random, int.from_bytes(command[2:6])
    at = random.randrange(len(reply))
    flipped = reply[at] ^ 1 << random.randrange(8)
    ways: dict[str, list[bytes | float]] = {
        "corrupt": [reply[:at] + bytes([flipped]) + reply[at + 1 :]],
        "cut": [reply[:at] + reply[at + 1 :]],
        "noise": [random.randbytes(random.randint(1, 12)) + reply],
        "gap": [reply[:5], delay_s, reply[5:]],
        "late": [delay_s, reply],
        "stale": [frame(address, ACK, _old_accept(command)), 0.005, reply],
        "echo": [command + reply],
        "bad_packet": [frame(address, ACK, b"\x01")],
        "unplug": [reply[:5]],
    }
    return ways.get(injected.kind, [])


def _old_accept(command: bytes) -> bytes:
    """Returns a stale accept of the right shape for this command, which names its slot."""
    score = (200).to_bytes(2)
    return b"\0" + {0x04: command[11:13] + score, 0x03: score}.get(command[9], b"")


BOOT_MARK = b"\x55"


class Ef01Simulator(PopulatedSimulator[Ef01SimulatorOptions]):
    schema = Ef01SimulatorOptions
    address_option = "port"

    def __init__(self, options: Ef01SimulatorOptions) -> None:
        super().__init__(options)
        self._touch: Image | None = None
        self._injected: InjectedFault | None = None  # the fault that is on its way
        self._replies = 0  # since the presentation
        self._player: Iterator[None] | None = None
        self._thread = Thread(target=self._serve, name="biorig-ef01-simulator", daemon=True)
        self._is_booting = options.boot_s > 0
        self._is_dead = False

    def start(self, memory: Path | None) -> None:
        self.flash = Flash(memory)
        self._firmware = Firmware(self.options, self.population, self.flash, self._capture)
        self._line = open_line(self.options.transport)
        self._thread.start()

    @property
    def address(self) -> str:
        return self._line.address

    def present(self, cue: Cue) -> None:
        touch = self.touch(cue, self.options.faults)
        self._injected, self._replies = None, 0
        if touch.fault and touch.fault != "blind":
            reply = self.options.faults.reply or touch.random.randint(1, DEFAULT_REPLIES)
            self._injected = InjectedFault(touch.fault, reply, touch.random)
        self._touch = None if touch.fault == "blind" else Image(touch.sample)

    def lift(self) -> None:
        self._touch = None

    def play(self, subject: str) -> None:
        self._player = self.playing(subject)  # in step with the client's polls

    def _capture(self) -> Image | None:
        if self._player:
            next(self._player)
        return self._touch

    def stop(self) -> None:
        self.stopping.set()
        self._thread.join()
        self._line.close()

    def _serve(self) -> None:
        receiver = Receiver(self.options.address)
        while not self.stopping.is_set():
            data = self._line.read()
            if self._is_dead or monotonic() < self._firmware.deaf_until:
                continue
            if self._is_booting:
                self._is_booting = False
                self._line.write(BOOT_MARK)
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
        injected, self._replies = self._injected, self._replies + 1
        if not injected or injected.reply != self._replies:
            self._line.write(reply)
            return
        self.send(spoil(injected, command, reply, self.options.faults.delay_s), self._line.write)
        if injected.kind == "unplug":
            self._line.replug()
        elif injected.kind == "restart":
            self._firmware.boot()
            self._is_booting = True
        self._is_dead = injected.kind == "dead"

    def _framed(self, reply: Reply) -> bytes:
        address, size = self.options.address, self._firmware.packet_bytes
        frames = [frame(address, ACK, bytes([reply.code]) + reply.results)]
        for start in range(0, len(reply.data), size):
            kind = DATA if start + size < len(reply.data) else LAST_DATA
            frames.append(frame(address, kind, reply.data[start : start + size]))
        return b"".join(frames)
