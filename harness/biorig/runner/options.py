"""What the tester says at the start of a sitting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SittingOptions:
    """The options of one sitting, as `biorig run` takes them."""

    present: Sequence[str] | None = None  # the people who are here; None for everybody
    practice: int = 0  # presentations for each SUBJECT that count for nothing
    attacker: str | None = None  # who presents ARTEFACTs; the tester, unless given
    conditions: Mapping[str, str] = field(default_factory=dict)  # measured values, by name
    forget_lost: bool = False  # references that the TOE lacks are gone for good
