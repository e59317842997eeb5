"""A TOE that biorig cannot reach, whose results a tester or the lab's tooling passes on."""

from typing import Annotated, Literal, TypeVar

from biorig.method.profile.fields import any_spelling
from biorig.plugin import Adapter, AdapterOptions, Options, Presenter


class RelayedOptions(AdapterOptions):
    # It only opens or not; it says whom it found; or it is told whom to check.
    mode: Annotated[Literal["unlocks", "identifies", "verifies"], any_spelling()] = "unlocks"
    flags_attacks: bool = False


RelayedOptionsT = TypeVar("RelayedOptionsT", bound=RelayedOptions)


class RelayedAdapter(Adapter[RelayedOptionsT]):
    def __init__(self, options: RelayedOptionsT, presenter: Presenter[Options]) -> None:
        super().__init__(options, presenter)
        self.holds_one = options.mode == "unlocks"
        self.identifies = options.mode == "identifies"
        self.flags_attacks = options.flags_attacks
