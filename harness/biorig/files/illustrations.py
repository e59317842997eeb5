"""The evaluation file's `[[picture]]` and `[species.NAME]` tables."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from biorig.method.framing import Framing
from biorig.method.profile.fields import NUMBER, Name, Prose, Schema, any_spelling

Caption = Annotated[Prose, Field(max_length=300)]
_Numbers = tuple[Annotated[float, NUMBER], ...]


class PictureTable(Schema):
    file: str
    caption: Caption = ""
    shows: Name | None = None  # a crew member
    crop: _Numbers | None = None
    masks: tuple[_Numbers, ...] = ()

    @property
    def framing(self) -> Framing:
        return Framing.checked(self.crop, self.masks)


class SceneTable(PictureTable):
    """A `[[picture]]`."""

    of: Annotated[Literal["toe", "bench"], any_spelling()]


_FileOrTable = BeforeValidator(lambda value: {"file": value} if isinstance(value, str) else value)


class SpeciesTable(Schema):
    made: Annotated[Prose, Field(max_length=2_000)] = ""
    cost: Annotated[Prose, Field(max_length=200)] = ""
    time: Annotated[Prose, Field(max_length=200)] = ""
    pictures: tuple[Annotated[PictureTable, _FileOrTable], ...] = ()
