"""A simulator is the far end of a wire, for the real driver and adapter to run against."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from biorig.plugin.base import OptionsT, Plugin
from biorig.plugin.request import Cue


class Simulator(Plugin[OptionsT], ABC):
    """The base of simulators. Each is registered under the name of the adapter that it serves."""

    group = "biorig.simulators"
    address_option: ClassVar[str]  # the adapter's option that takes `address`

    @classmethod
    def completed(cls, table: dict[str, Any], bench: dict[str, Any]) -> dict[str, Any]:
        """Returns its table, with what it must know of the [bench]. Neither is validated yet."""
        return table

    def check_plan(self, ids: Sequence[str], species: Sequence[str]) -> None:
        """Raises ValueError, with the cure, if its options do not fit this crew and attacks."""

    @abstractmethod
    def start(self, memory: Path | None) -> None:
        """Begins to serve. References are kept in `memory`, so that they outlive a restart."""

    @property
    @abstractmethod
    def address(self) -> str:
        """Where it serves. It is read at each opening, since a device may come back elsewhere."""

    @abstractmethod
    def present(self, cue: Cue) -> None:
        """Puts the sample that the cue asks for before the simulated sensor."""

    @abstractmethod
    def lift(self) -> None:
        """Takes the sample away."""

    @abstractmethod
    def play(self, subject: str) -> None:
        """Has one SUBJECT touch and lift for ever, for a client that gives no cues."""

    @abstractmethod
    def stop(self) -> None: ...
