"""Makes the plug-ins that an evaluation file's [bench] table names."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from biorig.errors import BadInput
from biorig.files.formats.toml import validate
from biorig.method.events import Traits
from biorig.method.profile.fields import lower_keys
from biorig.method.profile.fusion import Declaration
from biorig.plugin import Adapter, Fuses, Imager, Presenter, Simulator, Trace
from biorig.plugin.adapter import traits_of
from biorig.plugin.base import PluginT, find
from biorig.plugin.faults import blamed


@dataclass(frozen=True)
class Wiring:
    """A bench's plug-ins, made but not opened."""

    adapter: Adapter[Any]
    simulator: Simulator[Any] | None
    witness: Imager[Any] | None
    traits: Traits
    frozen: dict[str, Any]  # the options that affect decisions


@blamed("a plug-in of the bench")
def wire(table: dict[str, Any], path: Path, screen: type[Presenter[Any]] | None = None) -> Wiring:
    """Validates and makes the plug-ins. No device is touched.

    `screen` takes the place of a presenter that waits for a person.
    """
    options = dict(table)
    name = options.pop("adapter", None)
    adapter_class = plugin(Adapter, name, f"{path}: bench > adapter")
    presenter_table = _subtable(options, "presenter", path) or {}
    witness = _witness(_subtable(options, "witness", path), path)
    fuses_parts = "fusion" in adapter_class.schema.model_fields
    declared = None if fuses_parts else _subtable(options, "fusion", path)

    simulator = None
    if (simulator_table := _subtable(options, "simulator", path)) is not None:
        simulator = make_simulator(str(name), simulator_table, path, options)
        options[simulator.address_option] = "simulator"  # its address is known once it runs
    adapter_options = validate(adapter_class.schema, options, path, "bench")

    simulated = simulator is not None or adapter_class.simulated
    kind = presenter_table.pop("kind", "simulated" if simulated else "terminal")
    presenter_class = plugin(Presenter, kind, f"{path}: bench > presenter > kind")
    if screen and presenter_class.attended:
        presenter_class = screen
    if presenter_class.simulated and not simulated:
        raise BadInput(
            f"{path}: bench > presenter: a simulated crew cannot touch a real device; "
            "add [bench.simulator], or choose another presenter"
        )
    presenter_options = validate(
        presenter_class.schema, presenter_table, path, "bench", "presenter"
    )

    adapter = adapter_class(adapter_options, presenter_class(presenter_options, simulator))
    frozen = {"adapter": str(name).lower(), **adapter.frozen()}
    fusion = cast(Fuses, adapter).fusion if adapter.can(Fuses) else None
    if declared is not None:
        fusion = validate(Declaration, declared, path, "bench", "fusion").fusion
    if fusion:
        frozen |= fusion.frozen()
    if simulator:
        frozen["simulator"] = simulator.frozen()
    if witness:
        frozen["witness"] = True
    traits = traits_of(adapter, simulated, fusion.modalities if fusion else ())
    return Wiring(adapter, simulator, witness, traits, frozen)


def _witness(table: dict[str, Any] | None, path: Path) -> Imager[Any] | None:
    if table is None:
        return None
    kind = table.pop("kind", "camera")
    imager_class = plugin(Imager, kind, f"{path}: bench > witness > kind")
    return imager_class(validate(imager_class.schema, table, path, "bench", "witness"), Trace())


def make_simulator(
    name: str, table: Any, path: Path, bench: dict[str, Any] | None = None
) -> Simulator[Any]:
    """Makes a simulator from its table: that of a `bench`, or else one that stands alone."""
    within = () if bench is None else ("bench", "simulator")
    place = ": ".join([str(path), " > ".join(within)]) if within else "KIND"
    simulator_class = plugin(Simulator, name, place)
    table = simulator_class.completed(table, bench or {})
    return simulator_class(validate(simulator_class.schema, table, path, *within))


def plugin(kind: type[PluginT], name: object, place: str) -> type[PluginT]:
    """Returns the plug-in that a user named, or raises BadInput about that `place`."""
    if not isinstance(name, str):
        raise BadInput(f"{place}: is required; give its name in quotes")
    try:
        return find(kind, name)
    except ValueError as error:
        raise BadInput(f"{place}: {error}") from None


def _subtable(options: dict[str, Any], key: str, path: Path) -> dict[str, Any] | None:
    if key not in options:
        return None
    if not isinstance(table := options.pop(key), dict):
        raise BadInput(f"{path}: bench > {key}: should be a table, [bench.{key}]")
    try:
        return dict(lower_keys(table))
    except ValueError as error:
        raise BadInput(f"{path}: bench > {key}: {error}") from None
