"""The commands of an EF01 module, and a 1:1 decision made of them. All of them block."""

import struct
from collections.abc import Callable
from time import monotonic, sleep
from typing import NamedTuple

from biorig_drivers.ef01.link import (
    DEFAULT_ADDRESS,
    Code,
    Link,
    Op,
    OutOfStep,
    Refused,
    Restarted,
    Silence,
)
from biorig_drivers.serial_port import LinkError, PortLost, SerialPort

PROBE, REFERENCE = 1, 2  # the module's two feature buffers

GREETING_TIMEOUT_S = 0.3
SETTLE_S = 1.0  # a module can drop commands for this long after a parameter is set

_SLOTS_PER_PAGE = 256
_IMAGE_SIZES = {36_864: (256, 288), 18_432: (192, 192)}  # by bytes on the wire
_EMPTY_SLOT = (Code.SLOT_UNREADABLE, Code.TEMPLATE_EMPTY, Code.LIBRARY_EMPTY)

_TWO_ANSWERS = "the module gave two answers for one presentation"


class Parameters(NamedTuple):
    status: int
    system_id: int
    capacity: int
    security_level: int
    address: int
    packet_bytes: int
    baud: int


class ProductInfo(NamedTuple):
    model: str
    batch: str
    serial_number: str
    hardware: str
    sensor: str


class Hit(NamedTuple):
    slot: int
    score: int


class Comparison(NamedTuple):
    matched: bool
    score: int | None


class Image(NamedTuple):
    width: int
    height: int
    pixels: bytes  # eight bits each, row by row


class Module:
    def __init__(
        self,
        port: SerialPort,
        address: int = DEFAULT_ADDRESS,
        reply_timeout_s: float = 2.0,
        trace: Callable[[str], None] = lambda line: None,
    ) -> None:
        self._link = Link(port, address, reply_timeout_s, trace)

    def greet(self, password: int = 0, patience_s: float = 3.0) -> Parameters:
        """Gets in step with a module that may be booting, or still sending old replies."""
        link, deadline = self._link, monotonic() + patience_s
        usual_s, link.timeout_s = link.timeout_s, min(link.timeout_s, GREETING_TIMEOUT_S)
        try:
            while True:
                try:
                    link.reset(deadline)
                    link.command(Op.VERIFY_PASSWORD, password.to_bytes(4))
                    return self.parameters()  # no other reply has its shape
                except PortLost:
                    raise
                except (LinkError, Refused) as error:
                    if isinstance(error, Refused) and error.code == Code.WRONG_PASSWORD:
                        raise LinkError("the module refused the password; set `password`") from None
                    if monotonic() > deadline:
                        raise LinkError(
                            f"no EF01 module answers on {link.port.address} ({error}); "
                            "check its power, the wiring, `baud` and `address`"
                        ) from error
                    link.timeout_s = min(usual_s, 1.5 * link.timeout_s)  # it may be a slow bridge
        finally:
            link.timeout_s = usual_s

    def discard_input(self) -> None:
        """Lets commands go out again after a failure, without greeting the module anew."""
        self._link.reset(monotonic() + self._link.timeout_s)

    def parameters(self) -> Parameters:
        block = self._link.command(Op.READ_PARAMETERS, results=16)
        status, system, capacity, level, address, packet, baud = struct.unpack(">4HI2H", block)
        return Parameters(status, system, capacity, level, address, 32 << (packet & 3), 9600 * baud)

    def set_parameter(self, register: int, value: int) -> None:
        self._link.command(Op.SET_PARAMETER, bytes([register, value]))
        sleep(SETTLE_S)

    def product_info(self) -> ProductInfo | None:
        """Returns the product information, or None from a model that lacks it or keeps silent."""
        for _ in range(2):  # one lost reply must not make it look like another module
            try:
                info = self._link.command(Op.PRODUCT_INFO, results=None)
            except Refused:
                continue
            except Silence:
                self.discard_input()
                self.parameters()
                continue
            if len(info) >= 38:  # what follows the sensor's name differs between firmwares
                model, batch, serial, hardware, sensor = struct.unpack_from("16s4s8s2s8s", info)
                version = f"{hardware[0]}.{hardware[1]}"
                return ProductInfo(
                    _text(model), _text(batch), _text(serial), version, _text(sensor)
                )
        return None

    def occupied(self, capacity: int) -> set[int]:
        slots = set()
        for page, first in enumerate(range(0, capacity, _SLOTS_PER_PAGE)):
            bitmap = self._link.command(Op.OCCUPANCY, bytes([page]), results=32)
            bits = int.from_bytes(bitmap, "little")
            slots |= {first + bit for bit in range(bits.bit_length()) if bits >> bit & 1}
        return slots

    def capture(self) -> bool:
        """Takes an image, and returns whether a finger was there. It does not wait for one."""
        return self._succeeds(Op.CAPTURE, b"", Code.NO_FINGER)

    def extract(self, buffer: int) -> None:
        self._link.command(Op.EXTRACT, bytes([buffer]))

    def merge(self) -> None:
        self._link.command(Op.MERGE)

    def store(self, buffer: int, slot: int) -> None:
        self._link.command(Op.STORE, struct.pack(">BH", buffer, slot))

    def load(self, buffer: int, slot: int) -> bool:
        """Loads a slot into a buffer, and returns whether it held a template."""
        return self._succeeds(Op.LOAD, struct.pack(">BH", buffer, slot), *_EMPTY_SLOT)

    def delete(self, slot: int) -> None:
        self._link.command(Op.DELETE, struct.pack(">HH", slot, 1))

    def search(self, buffer: int, first: int, count: int) -> Hit | None:
        try:
            found = self._link.command(Op.SEARCH, struct.pack(">BHH", buffer, first, count), 4)
        except Refused as refusal:
            if refusal.code != Code.NOT_FOUND:
                raise
            return None  # its slot field is junk
        hit = Hit(*struct.unpack(">HH", found))
        if not first <= hit.slot < first + count:
            raise OutOfStep("the module named a slot that was not searched")
        return hit

    def compare(self) -> Comparison:
        try:
            return Comparison(True, int.from_bytes(self._link.command(Op.COMPARE, results=2)))
        except Refused as refusal:
            if refusal.code != Code.NO_MATCH:
                raise
            return Comparison(False, int.from_bytes(refusal.results) if refusal.results else None)

    def template(self, buffer: int) -> bytes:
        self._link.command(Op.TEMPLATE_TO_HOST, bytes([buffer]))
        return self._link.transfer()

    def image(self) -> Image:
        """Fetches the last capture. Frame borders have nothing to do with rows."""
        self._link.command(Op.IMAGE_TO_HOST)
        packed = self._link.transfer()
        if len(packed) not in _IMAGE_SIZES:
            raise LinkError(
                f"an image of {len(packed)} bytes fits no known sensor; frames were lost"
            )
        pixels = bytes(17 * nibble for byte in packed for nibble in divmod(byte, 16))
        return Image(*_IMAGE_SIZES[len(packed)], pixels)

    def _succeeds(self, op: Op, arguments: bytes, *plain_failures: Code) -> bool:
        try:
            self._link.command(op, arguments)
        except Refused as refusal:
            if refusal.code not in plain_failures:
                raise
            return False
        return True


def _text(field: bytes) -> str:
    text = field.rstrip(b"\0").decode("latin-1")
    return text if text.isascii() and text.isprintable() else field.hex()


class Verification:
    """Compares the PROBE buffer with a slot that was loaded into the REFERENCE buffer.

    It asks in both ways, so that no stale frame can pass for a decision. A search's reply names the
    slot. A compare's has another shape, which shows up a stale search, and the score of a reject.
    """

    def __init__(self, module: Module, slot: int) -> None:
        self._module = module
        self._slot = slot
        # The decision while nothing speaks against it, for a caller who cannot wait for `run`.
        self.standing: Comparison | None = None
        self.is_split = False  # search and compare differ, each time that they are asked
        self.link_failed = False

    def run(self) -> Comparison:
        self.standing = searched = self._search()
        compared = self._witness()
        if compared is None:
            return searched
        if compared.matched == searched.matched:
            # The search's score is the one to keep, unless it has none or may be an old one.
            return searched if searched.matched and not self.link_failed else compared
        self.standing = None
        return self._settle(searched, compared)

    def _search(self) -> Comparison:
        hit = self._module.search(PROBE, self._slot, 1)
        return Comparison(hit is not None, hit.score if hit else None)

    def _witness(self) -> Comparison | None:
        """Compares, as a check. None if the link fails with no sign of a second answer."""
        for _ in range(2):
            try:
                if self.link_failed:
                    self._module.discard_input()
                return self._module.compare()
            except (LinkError, Refused) as failure:
                self.link_failed = True
                if isinstance(failure, Restarted):
                    break  # its buffers are empty, so it could only say no
                if isinstance(failure, OutOfStep):
                    self.standing = None
        if self.standing is None:
            raise OutOfStep(_TWO_ANSWERS)
        return None

    def _settle(self, searched: Comparison, compared: Comparison) -> Comparison:
        """Asks both again. If the answers repeat, their thresholds differ: the accept is real."""
        try:
            self.is_split = (self._search(), self._module.compare()) == (searched, compared)
        except (LinkError, Refused) as failure:
            # Never the TOE's ERROR: it may have accepted.
            raise OutOfStep(_TWO_ANSWERS) from failure
        if not self.is_split:
            raise OutOfStep(_TWO_ANSWERS)
        return searched if searched.matched else compared
