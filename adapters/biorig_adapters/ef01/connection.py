"""Opening a module, and what is known of it until it is closed."""

from typing import Annotated

from pydantic import Field

from biorig.plugin import WIRING, AdapterOptions, Identity, OwnerThread, Seconds, Trace
from biorig_adapters.ef01.library import Library, slot_of
from biorig_drivers.ef01.frames import DEFAULT_ADDRESS
from biorig_drivers.ef01.module import REFERENCE, Module
from biorig_drivers.serial_port import SerialPort

SIMULATOR_SYSTEM_ID = 0xB10B  # how biorig's simulator gives itself away

_Word = Annotated[int, Field(ge=0, le=0xFFFFFFFF)]


class Ef01Options(AdapterOptions):
    port: Annotated[str, Field(min_length=1), WIRING]
    baud: Annotated[int, Field(ge=9600, le=115_200, multiple_of=9600), WIRING] = 57_600
    address: Annotated[_Word, WIRING] = DEFAULT_ADDRESS
    password: Annotated[_Word, Field(repr=False), WIRING] = 0
    reply_timeout_s: Annotated[Seconds, WIRING] = 2


class Connection:
    """One opening of the port. A thread that hangs is left behind with it."""

    module: Module
    library: Library

    def __init__(self) -> None:
        self.thread = OwnerThread("biorig-ef01")
        self.proven: set[str] = set()  # references found to be ours since it was opened
        self._port: SerialPort | None = None

    def open(self, options: Ef01Options, trace: Trace) -> Identity:
        self._port = SerialPort(options.port, options.baud)
        self.module = Module(self._port, options.address, options.reply_timeout_s, trace)
        parameters = self.module.greet(options.password)
        self.library = Library(self.module, parameters.capacity)
        info = self.module.product_info()
        facts = {
            "system_id": f"{parameters.system_id:04X}",
            "capacity": str(parameters.capacity),
            "security_level": str(parameters.security_level),  # the module's threshold
            **(info._asdict() if info else {}),
        }
        simulated = parameters.system_id == SIMULATOR_SYSTEM_ID
        return Identity(facts, len(self.library.free_slots()), simulated)

    def load(self, reference: str) -> bool:
        """Loads a reference, and returns whether it is ours. Proving that is slow, so done once."""
        if reference in self.proven and self.module.load(REFERENCE, slot_of(reference)):
            return True
        if is_ours := self.library.load(reference):
            self.proven.add(reference)
        return is_ours

    def close(self) -> None:
        if self._port:
            self._port.close()
