"""What an adapter's author says about the bench on which it is checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from biorig.plugin import Adapter, Options, Presenter, Simulator
from biorig.plugin.base import find, usable

Table = Mapping[str, Any]


def _simulated_crew(simulator: Simulator[Any] | None) -> Presenter[Any]:
    return Presenter(Options(), simulator)


@dataclass(frozen=True)
class Rig:
    """The adapter under test, with its options and what presents to it."""

    adapter: str | type[Adapter[Any]]  # its entry point's name, or its class
    options: Table = field(default_factory=dict)  # as under [bench]
    # The table for the simulator of the adapter's name, or a simulator that is not yet started.
    simulator: Table | Simulator[Any] | None = None
    presenter: Callable[[Simulator[Any] | None], Presenter[Any]] = _simulated_crew
    absent: Table | None = None  # options by which the device cannot be reached
    crew: tuple[str, str] = ("Crew-Member-One", "Crew-Member-Two")
    modality: str = "fingerprint"
    species: str = "print"  # of the ARTEFACT that a TOE which detects attacks must catch
    settle_s: float = 0.3  # in which the TOE would have decided, had anybody presented
    stall_s: float = 2.0  # an event loop that stands still for this long is blocked

    def adapter_class(self) -> type[Adapter[Any]]:
        if isinstance(self.adapter, str):
            return find(Adapter, self.adapter)
        return usable(Adapter, self.adapter, self.adapter.__name__)

    def make_simulator(self) -> Simulator[Any] | None:
        if not isinstance(self.simulator, Mapping):
            return self.simulator
        if not isinstance(self.adapter, str):
            raise TypeError("a simulator's table needs the adapter's name; or give a Simulator")
        kind = find(Simulator, self.adapter)
        return kind(kind.schema.model_validate(dict(self.simulator)))
