"""A finder lists what is attached to this machine, for `biorig devices`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from biorig.plugin.base import Options, Plugin


@dataclass(frozen=True, slots=True)
class Found:
    """A device; or, without an address, something that keeps devices from being found."""

    address: str | None  # as [bench] takes it
    description: str
    adapters: tuple[str, ...] = ()  # those that may drive it
    problem: str | None = None  # what is in the way, and the cure


class Finder(Plugin[Options], ABC):
    """The base of finders. Each is registered under the kind of thing it finds, such as `ports`."""

    group = "biorig.finders"

    @abstractmethod
    def find(self) -> list[Found]:
        """Returns what is attached. It blocks, and opens nothing, since that can reset a board."""
