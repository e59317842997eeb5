"""A simulator for each part of a fused bench. A cue goes to the one whose modality it names."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

from msgspec import json
from pydantic import Field, PlainValidator, ValidationInfo, model_validator

from biorig.method.profile.fields import Name, lower_keys
from biorig.plugin import Adapter, Cue, Options, Simulator
from biorig.plugin.base import find
from biorig_simulators.population import digest


def _choose(table: Any, info: ValidationInfo) -> Simulator[Any] | None:
    """Returns a part's simulator, or None for an adapter that is itself simulated."""
    own = dict(table) if isinstance(table, dict) else {}
    if not isinstance(kind := own.pop("adapter", None), str):
        raise ValueError("should be a table for one of [bench.parts], and that needs an adapter")
    try:
        chosen = find(Simulator, kind)
    except ValueError:
        with suppress(ValueError):
            if find(Adapter, kind).simulated:
                return None
        raise
    return chosen(chosen.schema.model_validate(own, context=info.context))


class FusedSimulatorOptions(Options):
    parts: dict[Name, Annotated[Any, PlainValidator(_choose)]] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _share_out(cls, table: Any) -> Any:
        """Copies each key that stands beside `parts` into every part."""
        shared = dict(lower_keys(table))
        if not isinstance(parts := shared.pop("parts", {}), dict):
            return {"parts": parts}
        return {"parts": {name: _own(name, shared, part) for name, part in parts.items()}}


def _own(modality: str, shared: dict[str, Any], table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    given = lower_keys(table)
    if not _takes_a_seed(given.get("adapter")):
        return {key: value for key, value in shared.items() if key != "seed"} | given
    own = shared | given
    # With one seed for all, a person's modalities would fail together.
    if type(seed := own.get("seed", 0)) is int:
        own["seed"] = int.from_bytes(digest(seed, modality)[:4])
    return own


def _takes_a_seed(kind: object) -> bool:
    try:
        return "seed" in find(Simulator, str(kind)).schema.model_fields
    except ValueError:
        return False


class FusedSimulator(Simulator[FusedSimulatorOptions]):
    schema = FusedSimulatorOptions
    address_option = "addresses"

    def __init__(self, options: FusedSimulatorOptions) -> None:
        super().__init__(options)
        self.parts: dict[str, Simulator[Any]] = {name: p for name, p in options.parts.items() if p}
        self._running = ExitStack()

    @classmethod
    def completed(cls, table: dict[str, Any], bench: dict[str, Any]) -> dict[str, Any]:
        """Adds a table for each part that has none, since every part is simulated."""
        parts, own = bench.get("parts"), table.get("parts", {})
        if not (isinstance(parts, dict) and isinstance(own, dict)):
            return table
        tables = dict(own)
        for name, part in parts.items():
            if isinstance(part, dict) and isinstance(given := own.get(name, {}), dict):
                kind = next((part[key] for key in part if key.lower() == "adapter"), None)
                tables[name] = {**given, "adapter": kind}
        return table | {"parts": tables}

    def frozen(self) -> dict[str, Any]:
        return {name: part.frozen() for name, part in self.parts.items()}

    def check_plan(self, ids: Sequence[str], species: Sequence[str]) -> None:
        for name, part in self.parts.items():
            try:
                part.check_plan(ids, species)
            except ValueError as error:
                raise ValueError(f"parts > {name} > {error}") from None

    def start(self, memory: Path | None) -> None:
        with ExitStack() as started:
            for name, part in self.parts.items():
                part.start(memory and memory / digest(name).hex())
                started.callback(part.stop)
            self._running = started.pop_all()

    @property
    def address(self) -> str:
        each = {name: {part.address_option: part.address} for name, part in self.parts.items()}
        return json.encode(each).decode()

    def present(self, cue: Cue) -> None:
        if part := self.parts.get(cue.modality):
            part.present(cue)

    def lift(self) -> None:
        for part in self.parts.values():
            part.lift()

    def play(self, subject: str) -> None:
        for part in self.parts.values():
            part.play(subject)

    def stop(self) -> None:
        self._running.close()
