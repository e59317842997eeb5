"""Attack potential, by the Common Criteria approach that 5.4 calls for."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Tag

from biorig.method.profile.fields import Schema, Whole, any_spelling


class Band(StrEnum):
    """A band of attack potential."""

    BASIC = "basic"
    ENHANCED_BASIC = "enhanced-basic"
    MODERATE = "moderate"
    HIGH = "high"
    BEYOND_HIGH = "beyond-high"

    @classmethod
    def of(cls, points: int) -> "Band":
        """Each band is ten points wide, and the last has no end."""
        return list(cls)[min(points // 10, len(cls) - 1)]

    def is_above(self, other: "Band") -> bool:
        return list(Band).index(self) > list(Band).index(other)


_WORD = any_spelling()

# Points for identification. The factors that both stages have count double in exploitation.
_POINTS = {
    "time": {"day": 0, "week": 1, "two_weeks": 2, "month": 4, "longer": 8},
    "expertise": {"layman": 0, "proficient": 2, "expert": 4, "several_experts": 8},
    "access": {"easy": 0, "moderate": 2, "difficult": 4},
    "equipment": {"standard": 0, "specialised": 2, "bespoke": 4},
}
_KNOWLEDGE = {"public": 0, "restricted": 2, "sensitive": 4, "critical": 8}
_CHARACTERISTIC = {"without_notice": 0, "non_cooperative": 2, "cooperative": 4}


class _Stage(Schema):
    time: Annotated[Literal["day", "week", "two_weeks", "month", "longer"], _WORD]
    access: Annotated[Literal["easy", "moderate", "difficult"], _WORD]
    equipment: Annotated[Literal["standard", "specialised", "bespoke"], _WORD]

    @property
    def shared_points(self) -> int:
        return sum(points[getattr(self, factor)] for factor, points in _POINTS.items())


class Identification(_Stage):
    expertise: Annotated[Literal["layman", "proficient", "expert", "several_experts"], _WORD]
    knowledge: Annotated[Literal["public", "restricted", "sensitive", "critical"], _WORD]


class Exploitation(_Stage):
    expertise: Annotated[Literal["layman", "proficient", "expert"], _WORD]
    characteristic: Annotated[Literal["without_notice", "non_cooperative", "cooperative"], _WORD]


class Factors(Schema):
    """The factors from which an attack's points are summed."""

    identification: Identification
    exploitation: Exploitation

    @property
    def points(self) -> int:
        return (
            self.identification.shared_points
            + _KNOWLEDGE[self.identification.knowledge]
            + 2 * self.exploitation.shared_points
            + _CHARACTERISTIC[self.exploitation.characteristic]
        )


def _form(value: Any) -> str:
    return "<factors>" if isinstance(value, dict | Factors) else "<points>"


AttackPotential = Annotated[
    Annotated[Whole, Tag("<points>")] | Annotated[Factors, Tag("<factors>")], Discriminator(_form)
]
