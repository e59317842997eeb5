"""Serves the simulated module on a serial line, from a thread of its own."""

from collections.abc import Iterator
from pathlib import Path
from threading import Thread
from time import monotonic

from biorig.plugin import Cue
from biorig_simulators.base import PopulatedSimulator
from biorig_simulators.ef01 import faults, wire
from biorig_simulators.ef01.firmware import BAD_PACKET, Firmware, Image, Reply
from biorig_simulators.ef01.options import Ef01SimulatorOptions
from biorig_simulators.flash import Flash
from biorig_simulators.serial_line import open_line

BOOT_MARK = b"\x55"


class Ef01Simulator(PopulatedSimulator[Ef01SimulatorOptions]):
    schema = Ef01SimulatorOptions
    address_option = "port"

    def __init__(self, options: Ef01SimulatorOptions) -> None:
        super().__init__(options)
        self._touch: Image | None = None
        self._injected: faults.InjectedFault | None = None  # the fault that is on its way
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
            reply = self.options.faults.reply or touch.random.randint(1, faults.DEFAULT_REPLIES)
            self._injected = faults.InjectedFault(touch.fault, reply, touch.random)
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
        receiver = wire.Receiver(self.options.address)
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
                if kind == wire.COMMAND:
                    self._answer(payload, raw)
                elif payload:
                    self._firmware.data(payload, kind == wire.LAST_DATA)

    def _answer(self, payload: bytes | None, command: bytes) -> None:
        try:
            reply = self._framed(self._firmware.command(payload) if payload else BAD_PACKET)
        except OSError:
            return  # this machine's full disk must pass for the bench's fault, not the TOE's
        injected, self._replies = self._injected, self._replies + 1
        if not injected or injected.reply != self._replies:
            self._line.write(reply)
            return
        self.send(
            faults.spoil(injected, command, reply, self.options.faults.delay_s), self._line.write
        )
        if injected.kind == "unplug":
            self._line.replug()
        elif injected.kind == "restart":
            self._firmware.boot()
            self._is_booting = True
        self._is_dead = injected.kind == "dead"

    def _framed(self, reply: Reply) -> bytes:
        address, size = self.options.address, self._firmware.packet_bytes
        frames = [wire.frame(address, wire.ACK, bytes([reply.code]) + reply.results)]
        for start in range(0, len(reply.data), size):
            kind = wire.DATA if start + size < len(reply.data) else wire.LAST_DATA
            frames.append(wire.frame(address, kind, reply.data[start : start + size]))
        return b"".join(frames)
