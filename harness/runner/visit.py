"""What the tester says at the start of a sitting."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from harness.method.events import Actor
from harness.runner.technology.workshop import Workshop


@dataclass(frozen=True)
class Visit:
    by: Actor
    present: tuple[str, ...] | None = None  # people's pseudonyms; None for everybody
    practice: int = 0
    attacker: str | None = None  # the tester, unless given
    conditions: Mapping[str, str] = field(default_factory=dict)  # by their names in lower case
    forget_lost: bool = False
    workshop: Workshop = field(default_factory=Workshop)
