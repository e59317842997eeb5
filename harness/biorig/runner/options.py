"""What the tester says at the start of a sitting."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from biorig.method.events import Actor
from biorig.runner.technology.setup import TechnologySetup


def _nobody(name: str) -> None:
    return None


@dataclass(frozen=True)
class Visit:
    by: Actor
    present: tuple[str, ...] | None = None  # people's pseudonyms; None for everybody
    practice: int = 0
    attacker: str | None = None  # the tester, unless given
    conditions: Mapping[str, str] = field(default_factory=dict)  # by their names in lower case
    forget_lost: bool = False
    technology_setup: TechnologySetup = field(default_factory=TechnologySetup)
    pseudonym_of: Callable[[str], str | None] = _nobody  # of somebody in the crew
