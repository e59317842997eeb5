"""An EF01 module's options, and what it does with each command."""

import math
import os
import struct
from collections.abc import Callable
from time import monotonic
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from biorig.method.profile.fields import Share, any_spelling
from biorig.plugin import WIRING
from biorig_simulators.base import ReplyFaults
from biorig_simulators.population import Population, SimulatedSample
from biorig_simulators.references import Flash
from biorig_simulators.serial_line import SerialOptions

SYSTEM_ID = 0xB10B  # marks it as simulated, for any host that looks
UNREADY_S = 0.25  # after a parameter is set


class Model(NamedTuple):
    capacity: int
    width: int
    height: int
    template_bytes: int
    tells_product_info: bool = False


MODELS = {
    "r307": Model(1000, 256, 288, 512),
    "r503": Model(200, 192, 192, 1536, tells_product_info=True),
    "zfm": Model(162, 256, 288, 512),
    "as608": Model(300, 256, 288, 512),  # real ones vary, and no manual was at hand
}

_Word = Annotated[int, Field(ge=0, le=0xFFFFFFFF)]


class Ef01Faults(ReplyFaults):
    """What goes wrong on the line. A fault strikes one of the replies after a presentation."""

    corrupt: Share = 0  # a bit of the reply is flipped
    cut: Share = 0  # a byte of it is lost
    noise: Share = 0  # stray bytes come before it
    silence: Share = 0  # it never comes
    gap: Share = 0  # five bytes come, and the rest after `delay_s`
    late: Share = 0  # it comes after `delay_s`
    stale: Share = 0  # an old accept comes before it
    echo: Share = 0  # the command comes back before it
    bad_packet: Share = 0  # a short "bad packet" comes in its place
    unplug: Share = 0  # five bytes come, and the port goes
    restart: Share = 0  # the module boots instead of answering
    blind: Share = 0  # the sensor sees no finger, though the module answers
    dead: Share = 0  # the module never answers again


class Ef01SimulatorOptions(SerialOptions):
    model: Annotated[Literal["r307", "r503", "zfm", "as608"], any_spelling()] = "r307"
    capacity: Annotated[int, Field(ge=1, le=0xFFFF)] | None = None  # the model's, unless given
    # The rest is the bench's condition, which a lab may mend in mid-evaluation.
    security_level: Annotated[int, Field(ge=1, le=5), WIRING] = 3  # only reported
    packet_bytes: Annotated[Literal[32, 64, 128, 256], WIRING] = 128
    address: Annotated[_Word, WIRING] = 0xFFFFFFFF
    password: Annotated[_Word, WIRING] = 0
    faults: Annotated[Ef01Faults, Field(default_factory=Ef01Faults), WIRING]


class Reply(NamedTuple):
    code: int
    results: bytes = b""
    data: bytes = b""  # sent in further frames


OK, BAD_PACKET = Reply(0x00), Reply(0x01)
NO_IMAGE, OUT_OF_RANGE = Reply(0x15), Reply(0x0B)


class Image(NamedTuple):
    sample: SimulatedSample | None  # None if it is of no use


class Firmware:
    def __init__(
        self,
        options: Ef01SimulatorOptions,
        population: Population,
        flash: Flash,
        sensor: Callable[[], Image | None],
    ) -> None:
        self._options, self._population, self._flash = options, population, flash
        self._sensor = sensor
        self._model = MODELS[options.model]
        self._capacity = options.capacity or self._model.capacity
        # By number: the baud in steps of 9600, the security level, and the packet size's code.
        self._registers = {
            4: 6,
            5: options.security_level,
            6: options.packet_bytes.bit_length() - 6,
        }
        self._commands: dict[int, tuple[str, Callable[..., Reply]]] = {
            0x01: ("", self._capture),
            0x02: ("B", self._extract),
            0x03: ("", self._compare),
            0x04: ("BHH", self._search),
            0x05: ("", self._merge),
            0x06: ("BH", self._store),
            0x07: ("BH", self._load),
            0x08: ("B", self._template_to_host),
            0x09: ("B", self._template_from_host),
            0x0A: ("", self._image_to_host),
            0x0B: ("", self._image_from_host),
            0x0C: ("HH", self._delete),
            0x0D: ("", lambda: self._delete(0, self._capacity)),
            0x0E: ("BB", self._set_parameter),
            0x0F: ("", self._parameters),
            0x13: ("I", self._verify_password),
            0x14: ("", lambda: Reply(0, os.urandom(4))),
            0x1B: ("BHH", self._search),
            0x1D: ("", lambda: Reply(0, len(self._flash.slots).to_bytes(2))),
            0x1F: ("B", self._occupancy),
            0x35: ("4B", lambda *_: OK),  # the LED
            0x53: ("", lambda: Reply(0x55)),
        }
        if self._model.tells_product_info:
            self._commands[0x3C] = "", self._product_info
        self.boot()

    def boot(self) -> None:
        self.deaf_until = monotonic() + self._options.boot_s
        self._is_locked = self._options.password != 0
        self._image: Image | None = None
        self._buffers: dict[int, bytes] = {}
        self._incoming = bytearray()
        self._target: int | None = None  # of the host's data: a buffer, or 0 for the image

    @property
    def packet_bytes(self) -> int:
        return 32 << self._registers[6]

    def command(self, payload: bytes) -> Reply:
        if self._is_locked and payload[0] != 0x13:
            return Reply(0x21)
        layout, action = self._commands.get(payload[0], ("", lambda: BAD_PACKET))
        if len(payload) - 1 != struct.calcsize(f">{layout}"):
            return BAD_PACKET
        return action(*struct.unpack(f">{layout}", payload[1:]))

    def data(self, payload: bytes, is_last: bool) -> None:
        if self._target is None:
            return
        self._incoming += payload
        if is_last:
            if self._target:
                self._buffers[self._target] = bytes(self._incoming)
            else:
                self._image = Image(_read_image(bytes(self._incoming)))
            self._target = None

    def _verify_password(self, password: int) -> Reply:
        if password != self._options.password:
            return Reply(0x13)
        self._is_locked = False
        return OK

    def _parameters(self) -> Reply:
        baud, level, packet = self._registers.values()
        fields = 0, SYSTEM_ID, self._capacity, level, self._options.address, packet, baud
        return Reply(0, struct.pack(">HHHHIHH", *fields))

    def _set_parameter(self, register: int, value: int) -> Reply:
        if register not in self._registers:
            return Reply(0x1A)
        if value not in {4: range(1, 13), 5: range(1, 6), 6: range(4)}[register]:
            return Reply(0x1B)
        self._registers[register] = value
        self.deaf_until = monotonic() + UNREADY_S
        return OK

    def _product_info(self) -> Reply:
        model = self._model
        names = b"SIMULATED R503", b"0000", b"00000000", b"\1\0", b"NONE"
        sizes = model.width, model.height, model.template_bytes, self._capacity
        return Reply(0, struct.pack(">16s4s8s2s8s4H", *names, *sizes))

    def _capture(self) -> Reply:
        if not (touch := self._sensor()):
            return Reply(0x02)
        self._image = touch
        return OK

    def _extract(self, buffer: int) -> Reply:
        if not self._image:
            return NO_IMAGE
        if not self._image.sample:
            return Reply(0x07)
        self._buffers[buffer] = self._image.sample.pack().ljust(self._model.template_bytes, b"\0")
        return OK

    def _merge(self) -> Reply:
        first, second = self._buffers.get(1), self._buffers.get(2)
        sources = {SimulatedSample.unpack(each or b"").source for each in (first, second)}
        if not first or not second or len(sources) > 1:
            return Reply(0x0A)
        # No two real enrolments give the same bytes, even of one finger. No score depends on these.
        self._buffers[1] = self._buffers[2] = first[:-16] + os.urandom(16)
        return OK

    def _score(self, probe: bytes | None, reference: bytes | None) -> tuple[bool, int]:
        if not probe or not reference:
            return False, 0
        matched, score = self._population.match(SimulatedSample.unpack(probe), reference)
        return matched, int(min(max(score, 0), 0xFFFF))

    def _compare(self) -> Reply:
        matched, score = self._score(self._buffers.get(1), self._buffers.get(2))
        return Reply(0x00 if matched else 0x08, score.to_bytes(2))

    def _search(self, buffer: int, first: int, count: int) -> Reply:
        probe, slots = self._buffers.get(buffer), self._flash.slots
        searched = (slot for slot in range(first, first + count) if slot in slots)
        results = ((*self._score(probe, slots[slot]), slot) for slot in searched)
        matched, score, slot = max(results, default=(False, 0, 0))
        # A real module leaves junk in the slot field of a miss.
        return Reply(0, struct.pack(">HH", slot, score)) if matched else Reply(0x09, b"\1\xee\0\0")

    def _store(self, buffer: int, slot: int) -> Reply:
        if slot >= self._capacity:
            return OUT_OF_RANGE
        if buffer not in self._buffers:
            return BAD_PACKET
        self._flash.write(slot, self._buffers[buffer])
        return OK

    def _load(self, buffer: int, slot: int) -> Reply:
        if slot not in self._flash.slots:
            return OUT_OF_RANGE if slot >= self._capacity else Reply(0x0C)
        self._buffers[buffer] = self._flash.slots[slot]
        return OK

    def _delete(self, first: int, count: int) -> Reply:
        if first + count > self._capacity:
            return Reply(0x10)
        for slot in range(first, first + count):
            self._flash.erase(slot)
        return OK

    def _occupancy(self, page: int) -> Reply:
        bitmap = bytearray(32)
        for slot in self._flash.slots:
            if slot // 256 == page:
                bitmap[slot % 256 // 8] |= 1 << slot % 8
        return Reply(0, bytes(bitmap))

    def _template_to_host(self, buffer: int) -> Reply:
        return Reply(0, data=self._buffers[buffer]) if buffer in self._buffers else Reply(0x0D)

    def _image_to_host(self) -> Reply:
        if not self._image:
            return Reply(0x0F)
        return Reply(0, data=_draw_image(self._image.sample, self._model.width, self._model.height))

    def _template_from_host(self, buffer: int) -> Reply:
        self._target, self._incoming = buffer, bytearray()
        return OK

    def _image_from_host(self) -> Reply:
        return self._template_from_host(0)


_UNUSABLE = bytes(16)


def _draw_image(sample: SimulatedSample | None, width: int, height: int) -> bytes:
    """Draws rings, two pixels to a byte. The sample rides in front, to be sent back and matched."""
    source = sample.source if sample else _UNUSABLE
    centre = width / 3 + source[0] / 4, height / 3 + source[1] / 4
    shades = [
        round(7.5 + 7.5 * math.sin(math.dist((x, y), centre) / 1.5)) if sample else 15
        for y in range(height)
        for x in range(width)
    ]
    packed = bytes(16 * left + right for left, right in zip(shades[::2], shades[1::2], strict=True))
    tag = SimulatedSample(*sample or (_UNUSABLE, _UNUSABLE, 0)).pack()
    return tag + packed[len(tag) :]


def _read_image(image: bytes) -> SimulatedSample | None:
    sample = SimulatedSample.unpack(image)
    return None if sample.source == _UNUSABLE else sample
