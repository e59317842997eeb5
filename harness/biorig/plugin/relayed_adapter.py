"""A TOE that biorig cannot reach, whose results a tester or the lab's tooling passes on."""

from collections.abc import Mapping
from typing import Annotated, Literal, TypeVar

from biorig.method.profile.fields import any_spelling
from biorig.plugin import (
    Adapter,
    AdapterOptions,
    Capability,
    Enrols,
    FlagsAttacks,
    Identifies,
    Unlocks,
    Verifies,
)


class RelayedOptions(AdapterOptions):
    # It only opens or not; it says whom it found; or it is told whom to check.
    mode: Annotated[Literal["unlocks", "identifies", "verifies"], any_spelling()] = "unlocks"
    flags_attacks: bool = False


RelayedOptionsT = TypeVar("RelayedOptionsT", bound=RelayedOptions)


class RelayedAdapter(Adapter[RelayedOptionsT], Enrols, Verifies):
    """The base of the manual and the tooling adapter, whose options say what the TOE can do."""

    def configured_capabilities(self) -> Mapping[type[Capability], bool]:
        return {
            Unlocks: self.options.mode == "unlocks",
            Identifies: self.options.mode == "identifies",
            FlagsAttacks: self.options.flags_attacks,
        }
