"""The keys of [bench.simulator] for an EF01 module."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from biorig.method.profile.fields import any_spelling
from biorig.plugin import WIRING
from biorig_simulators.ef01.faults import Ef01Faults
from biorig_simulators.population import PopulationOptions
from biorig_simulators.serial_line import DEFAULT_TRANSPORT, Transport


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


class Ef01SimulatorOptions(PopulationOptions):
    model: Annotated[Literal["r307", "r503", "zfm", "as608"], any_spelling()] = "r307"
    capacity: Annotated[int, Field(ge=1, le=0xFFFF)] | None = None  # the model's, unless given
    # The rest is the bench's condition, which a lab may mend in mid-evaluation.
    security_level: Annotated[int, Field(ge=1, le=5), WIRING] = 3  # only reported
    packet_bytes: Annotated[Literal[32, 64, 128, 256], WIRING] = 128
    address: Annotated[_Word, WIRING] = 0xFFFFFFFF
    password: Annotated[_Word, WIRING] = 0
    boot_s: Annotated[float, Field(ge=0, le=60), WIRING] = 0  # deaf for this long, then a bare 55
    transport: Annotated[Transport, WIRING] = DEFAULT_TRANSPORT
    faults: Annotated[Ef01Faults, Field(default_factory=Ef01Faults), WIRING]
