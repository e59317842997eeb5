"""A SETTING (3.2.11): the conditions that it asks for, and an attack's species and potential."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from biorig.method.profile.fields import NUMBER, Name, Prose, Schema, Whole, any_spelling, repeated
from biorig.method.vocabulary import Offering


class Band(StrEnum):
    """A band of attack potential, by the Common Criteria approach that 5.4 calls for."""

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


class Condition(Schema):
    """What is to be measured before each block, such as the light."""

    name: Name
    unit: Name | None = None
    at_least: Annotated[float, NUMBER] | None = None
    at_most: Annotated[float, NUMBER] | None = None
    one_of: tuple[Name, ...] = ()

    @property
    def is_number(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    @property
    def allowed(self) -> str:
        """The values that it allows, in words. Empty if anything will do."""
        if self.one_of:
            return " or ".join(self.one_of)
        bounds = {"at least": self.at_least, "at most": self.at_most}
        words = " and ".join(f"{word} {n:g}" for word, n in bounds.items() if n is not None)
        return f"{words} {self.unit or ''}".strip() if words else ""

    @property
    def stand_in(self) -> float | str:
        """A value that it allows, for where nothing is measured: a simulated run, or a plan."""
        if ends := [end for end in (self.at_least, self.at_most) if end is not None]:
            return sum(ends) / len(ends)
        return next(iter(self.one_of), "simulated")

    def read(self, text: str) -> float | str:
        """Returns the value that was typed, or raises ValueError with the cure."""
        text = text.strip()
        if not text:
            raise ValueError(f"{self.name} needs a value")
        if not self.is_number:
            return next((word for word in self.one_of if word.lower() == text.lower()), text)
        number = text.removesuffix(self.unit or "").strip()
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", number):
            raise ValueError(f"is {number} decimals or thousands? Write it in another way")
        if not re.fullmatch(r"[-+]?\d{1,15}([.,]\d+)?", number):
            raise ValueError(f"{self.name} needs a plain number")
        return float(number.replace(",", "."))

    def allows(self, value: float | str | None) -> bool:
        if not self.is_number:
            return bool(value) and (not self.one_of or value in self.one_of)
        if not isinstance(value, float):
            return False
        too_low = self.at_least is not None and value < self.at_least
        return not too_low and (self.at_most is None or value <= self.at_most)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.one_of and self.is_number:
            raise ValueError("give one_of or a range, not both")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most; swap them")
        return self


class Setting(Schema):
    """The context of a TRIAL (3.2.11)."""

    id: Name
    instructions: Prose = ""
    conditions: Annotated[tuple[Condition, ...], Field(max_length=50)] = ()

    @property
    def species_name(self) -> str | None:
        """The species of its ARTEFACTs, if it is an attack's."""
        return None

    @property
    def points(self) -> int | None:
        """Its attack potential, if it is rated."""
        return None

    @property
    def offerings(self) -> Mapping[str, Offering]:
        """What an attack presents to each modality, if the TOE has more than one."""
        return {}

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if twice := repeated(condition.name.lower() for condition in self.conditions):
            raise ValueError(f"two conditions are named {twice!r}; rename one")
        return self


class AttackSetting(Setting):
    species: Name | None = None
    attack_potential: AttackPotential | None = None
    modalities: dict[Name, Annotated[Offering, any_spelling()]] = Field(default_factory=dict)

    @property
    def species_name(self) -> str:
        return self.species or self.id

    @property
    def points(self) -> int | None:
        rating = self.attack_potential
        return rating.points if isinstance(rating, Factors) else rating

    @property
    def offerings(self) -> Mapping[str, Offering]:
        return self.modalities
