"""What requests have in common. No field takes a path, a command, a URL or a device."""

from base64 import b64decode
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from biorig.lab.core.reasons import Why
from biorig.method.profile.fields import MAX_COUNT, MAX_NAME_LENGTH, MAX_PROSE_LENGTH
from biorig.method.vocabulary import Cause, Nesting
from biorig.server.auth import Caller
from biorig.server.benches.config import NAME
from biorig.server.documents import Documents

ONE_LINE = r"^[^\x00-\x1f\x7f]*$"

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=ONE_LINE)]
Names = Annotated[list[Name], Field(max_length=100_000)]
Key = Annotated[str, Field(pattern=NAME)]
Prose = Annotated[str, Field(max_length=MAX_PROSE_LENGTH)]
Flag = Annotated[bool, Field(strict=True)]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT, strict=True)]
Seq = Annotated[int, Field(ge=1, lt=2**31, strict=True)]
Note = Annotated[
    str, Field(min_length=1, max_length=2_000, description="It is kept as a note, in the vault.")
]
ChosenCause = Annotated[
    Cause | None, Field(description="What the journal keeps. Each call has a default.")
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Upload(Body):
    """A file's content: as `base64`, which keeps its bytes, or else as `text`."""

    text: Annotated[str | None, Field(min_length=1, repr=False)] = None
    base64: Annotated[str | None, Field(min_length=1, repr=False)] = None
    _data: bytes

    @model_validator(mode="after")
    def _decode(self) -> Self:
        if self.text is not None and self.base64 is None:
            self._data = self.text.encode()
        elif self.base64 is not None and self.text is None:
            self._data = b64decode("".join(self.base64.split()), validate=True)
        else:
            raise ValueError("give either text or base64")
        return self

    @property
    def data(self) -> bytes:
        return self._data


class Order(Body):
    nesting: Nesting = Nesting.STANDARD
    overlap_phases: Flag = False
    justification: Prose = ""


class WithDocuments(Body):
    crew: Upload | None = None
    artefacts: Upload | None = None
    order: Order | None = None

    def documents_with(self, profile: str | Upload | None, keys: dict[str, Any]) -> Documents:
        return Documents(
            profile.data if isinstance(profile, Upload) else profile,
            self.crew.data if self.crew else None,
            self.artefacts.data if self.artefacts else None,
            keys | ({"order": self.order.model_dump()} if self.order else {}),
        )


class Reasoned(Body):
    reason: Note
    cause: ChosenCause = None
    seen: Annotated[
        Seq | None,
        Field(description="The status's `seq` when this was chosen. It is refused if outdated."),
    ] = None

    def why(self, caller: Caller) -> Why:
        return caller.why(self.reason, self.cause, self.seen)
