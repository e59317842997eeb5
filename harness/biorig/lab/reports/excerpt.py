"""An evaluator's choice of a picture for a report, and of the part of it that is printed (6.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from biorig.errors import BadInput
from biorig.method.framing import Area, Framing, parse_area
from biorig.runner.arguments import Typed


@dataclass(frozen=True)
class Excerpt(Typed):
    """The pictures of the ATTEMPT with that seq, or one of the lab's own.

    `kind` takes only an ATTEMPT's "sample" or its "witness" picture. `crop` and each of `masks`
    are left, top, width and height, in per cent of the whole picture.
    """

    seq: int
    kind: str | None = None
    crop: Area | None = None
    masks: Sequence[Area] = ()

    @property
    def framing(self) -> Framing:
        try:
            return Framing.checked(self.crop, self.masks)
        except BadInput as error:
            raise BadInput(f"{self.seq}: {error}", field="pictures") from None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads SEQ[:KIND][:crop=AREA][:mask=AREA]..., as the command line takes it."""
        seq, *parts = text.split(":")
        given: dict[str, list[str]] = {"": [], "crop": [], "mask": []}
        for key, _, value in (part.rpartition("=") for part in parts):
            given.setdefault(key, []).append(value)
        kinds, crops, masks, *unknown = given.values()
        if unknown or len(kinds) > 1 or len(crops) > 1 or not seq.isdecimal() or len(seq) > 10:
            example = "41, 41:witness or 41:sample:crop=10,10,80,80:mask=20,30,60,15"
            raise BadInput(f"{text!r} is not of the form {example}", field="pictures")
        crop = parse_area(crops[0], "pictures") if crops else None
        areas = [parse_area(mask, "pictures") for mask in masks]
        return cls(int(seq), kinds[0] if kinds else None, crop, areas)
