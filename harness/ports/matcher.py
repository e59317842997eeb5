"""A matcher makes templates of images, and compares them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from harness.ports.adapter import Undecided
from harness.ports.plugin import OptionsT, Plugin


@dataclass(frozen=True, slots=True)
class Template:
    data: bytes
    quality: float | None = None  # of the sample, from 0 to 100


@dataclass(frozen=True, slots=True)
class MatcherIdentity:
    facts: Mapping[str, str]  # whatever decides results, such as the library's version
    threshold: float  # a score at or above it matches; a distance at or below it


class Matcher(Plugin[OptionsT], ABC):
    """Its calls block. They are made in a process of their own, where a crash costs no run.

    It raises BenchFault where it cannot work, as opposed to a sample that is of no use.
    """

    group = "biorig.matchers"
    gives_distances: ClassVar[bool] = False

    @abstractmethod
    def open(self) -> MatcherIdentity:
        """Loads the library, or reaches the service. Called once, before the rest."""

    @abstractmethod
    def template(self, image: bytes) -> Template | Undecided:
        """`image` is the content of an image file."""

    @abstractmethod
    def compare(self, probe: bytes, references: Sequence[bytes]) -> Sequence[float]:
        """One score for each reference."""
