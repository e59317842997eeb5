"""Which fault, if any, strikes a presentation."""

from random import Random
from typing import ClassVar

from biorig.plugin import Options, Seconds


class Faults(Options):
    """The chances of faults. A simulator adds a field for each of its own."""

    not_chances: ClassVar[frozenset[str]] = frozenset({"delay_s"})

    delay_s: Seconds = 2.2  # of whatever comes late

    def draw(self, random: Random) -> str | None:
        """Returns the fault, if any, that strikes a presentation."""
        for kind, chance in self:
            if kind not in self.not_chances and chance and random.random() < chance:
                return kind
        return None
