"""What a SETTING asks to be measured before each block, such as the light."""

import re
from typing import Annotated, Self

from pydantic import model_validator

from biorig.method.profile.fields import NUMBER, Name, Schema


class Condition(Schema):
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
