"""How a picture is cropped and masked before a report prints it (6.3)."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from biorig.errors import BadInput

MAX_MASKS = 20
LEAST = 0.1  # per cent, of a width or a height

# Left, top, width and height, in per cent of the upright picture: so one holds at any scale.
Area = tuple[float, float, float, float]

_ALL: Area = 0, 0, 100, 100
_CURE = "give left, top, width and height, in per cent of the picture, such as 10,20,50,30"


class Framing(Struct, frozen=True, forbid_unknown_fields=True):
    """The part of a picture that is kept, and the parts that are painted black."""

    crop: Area | None = None
    masks: tuple[Area, ...] = ()  # of the picture before its crop

    def __bool__(self) -> bool:
        return bool(self.crop or self.masks)

    def hides_as_much_as(self, other: "Framing") -> bool:
        """Whether its crop is within the other's, and each mask of the other within one of its."""
        return _is_within(self.crop or _ALL, other.crop or _ALL) and all(
            any(_is_within(theirs, mine) for mine in self.masks) for theirs in other.masks
        )

    @classmethod
    def checked(cls, crop: Sequence[float] | None, masks: Sequence[Sequence[float]]) -> Self:
        """Returns the framing that somebody gave, or raises BadInput."""
        if len(masks) > MAX_MASKS:
            raise BadInput(f"a picture takes {MAX_MASKS} at most", field="masks")
        kept = None if crop is None else _area(crop, "crop")
        return cls(kept, tuple(_area(mask, "masks") for mask in masks))


WHOLE = Framing()


def parse_area(text: str, field: str) -> Area:
    """Returns the area that was typed as LEFT,TOP,WIDTH,HEIGHT, or raises BadInput."""
    try:
        return _area([float(each.strip(" %")) for each in text.split(",")], field)
    except ValueError:
        raise BadInput(_CURE, field=field) from None


def _is_within(inner: Area, outer: Area) -> bool:
    return all(
        outer[axis] <= inner[axis]
        and round(inner[axis] + inner[axis + 2], 6) <= round(outer[axis] + outer[axis + 2], 6)
        for axis in (0, 1)
    )


def _area(numbers: Sequence[float], field: str) -> Area:
    if len(numbers) != 4:
        raise BadInput(_CURE, field=field)
    left, top, width, height = map(float, numbers)
    for start, length in (left, width), (top, height):
        if not (start >= 0 and length >= LEAST and round(start + length, 6) <= 100):
            typed = ",".join(f"{each:g}" for each in numbers)
            raise BadInput(f"{typed} is no rectangle within the picture; {_CURE}", field=field)
    return left, top, width, height
