"""How a TOE joins its modalities (ISO/IEC 19795-2 Amd 1, F.2), as the first event freezes it."""

import re
from typing import Annotated, Any, Literal

from msgspec import convert, json
from pydantic import AfterValidator, Field

from biorig.method.events import Created, Record
from biorig.method.profile.fields import Name, Prose, Schema, any_spelling

FusionLevel = Literal["decision", "score", "feature", "sample"]
Policy = Literal["any", "all"]  # which of their modalities someone must enrol (4.4.2)

MAX_MODALITIES = 10


def _is_plain(name: str) -> str:
    if not re.fullmatch(r"\w[\w -]*", name):  # it also names a file, and a device's facts
        raise ValueError("name a modality with letters, digits, spaces and hyphens only")
    return name


Modality = Annotated[Name, AfterValidator(_is_plain)]


class Fusion(Record, frozen=True):
    level: FusionLevel
    enrolment: Policy
    function: dict[str, Any]
    subsystems: tuple[dict[str, Any], ...]  # each one's configuration, with its modality as `id`
    inside: bool = False  # the TOE fuses out of sight, so all of this is the supplier's word
    fitted_on: str | None = None  # the lab's word on where the function's parameters come from

    @property
    def modalities(self) -> tuple[str, ...]:
        return tuple(subsystem["id"] for subsystem in self.subsystems)

    def frozen(self) -> dict[str, Any]:
        """Returns its entry among a bench's frozen options."""
        return {"fusion": json.decode(json.encode(self))}

    @staticmethod
    def of(created: Created) -> "Fusion | None":
        """Returns an evaluation's, or None if its TOE has one modality."""
        return convert(created.bench["fusion"], Fusion) if created.traits.modalities else None


class Declaration(Schema):
    """[bench.fusion], for a TOE that fuses inside."""

    level: Annotated[FusionLevel, any_spelling()]
    function: Prose
    enrolment: Annotated[Policy, any_spelling()] = "all"
    subsystems: Annotated[dict[Modality, Prose], Field(min_length=2, max_length=MAX_MODALITIES)]

    @property
    def fusion(self) -> Fusion:
        subsystems = ({"id": name, "declared": text} for name, text in self.subsystems.items())
        return Fusion(
            self.level, self.enrolment, {"declared": self.function}, (*subsystems,), inside=True
        )
