"""What requests carry. No field takes a path, a command, a URL or a device."""

from base64 import b64decode
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from biorig.method.profile.fields import MAX_COUNT, MAX_NAME_LENGTH, MAX_PROSE_LENGTH
from biorig.method.vocabulary import Cause, Level, Nesting, Ruling
from biorig.server.benches.config import NAME
from biorig.server.benches.tooling import Word
from biorig.server.documents import Documents
from biorig.store.tokens import Access

_ONE_LINE = r"^[^\x00-\x1f\x7f]*$"

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=_ONE_LINE)]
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


class _Documents(Body):
    crew: Upload | None = None
    artefacts: Upload | None = None
    order: Order | None = None

    def _documents(self, profile: str | Upload | None, keys: dict[str, Any]) -> Documents:
        return Documents(
            profile.data if isinstance(profile, Upload) else profile,
            self.crew.data if self.crew else None,
            self.artefacts.data if self.artefacts else None,
            keys | ({"order": self.order.model_dump()} if self.order else {}),
        )


class NewEvaluation(_Documents):
    id: Name
    bench: Key
    profile: Annotated[Key | Upload, Field(description="A profile's key, or its TOML file.")]
    level: Level
    toe: Annotated[dict[Name, Prose], Field(max_length=100, description="It needs a `name`.")]
    baseline: Name | None = None
    repeat_after_days: Count | None = None

    @property
    def documents(self) -> Documents:
        keys = self.model_dump(include={"id", "level", "toe", "baseline", "repeat_after_days"})
        return self._documents(self.profile, keys)


class Reasoned(Body):
    reason: Note
    cause: ChosenCause = None


class Additions(_Documents, Reasoned):
    """Each document is given whole, with what was added. One that is left out stays as it is."""

    profile: Key | Upload | None = None
    add: Annotated[Names, Field(description="After an erasure: the SUBJECTs who are new.")] = []

    @property
    def documents(self) -> Documents:
        return self._documents(self.profile, {})


class Start(Body):
    present: Annotated[Names | None, Field(description="Who is here. Null for everybody.")] = None
    practice: Annotated[int, Field(ge=0, le=100, strict=True)] = 0
    attacker: Name | None = None
    conditions: Annotated[dict[Name, Name], Field(max_length=100)] = {}
    forget_lost: Flag = False
    bench: Annotated[Key | None, Field(description="Another than its own.")] = None


class Pause(Body):
    reason: Note | None = None
    cause: ChosenCause = None


class Skip(Reasoned):
    test: Name | None = None
    setting: Name | None = None
    subjects: Names = []


class TopUp(Reasoned):
    test: Name
    setting: Name | None = None
    subject: Name | None = None
    trials: Count | None = None


class PointRuling(Reasoned):
    point: Annotated[str, Field(min_length=1, max_length=1_000)]
    upheld: Flag


class ChangeOfPerson(Reasoned):
    person: Name


class Strike(Body):
    seqs: Annotated[list[Seq], Field(min_length=1, max_length=10_000, description="Of events.")]
    reason: Note | None = None
    cause: ChosenCause = None


class Answer(Body):
    """A question takes a choice's key, and a measurement its value. "Ready" takes nothing."""

    answer: Annotated[str, Field(max_length=MAX_NAME_LENGTH, pattern=_ONE_LINE)] = ""


class Observed(Body):
    """What the TOE did. `fault` is the bench's failure, and `error` the TOE's."""

    result: Word
    score: Annotated[float, Field(strict=True)] | None = None
    attack_detected: Flag = False
    as_somebody_else: Flag = False
    reason: Annotated[str, Field(min_length=1, max_length=500)] | None = None
    transaction: Name | None = None


class CaseRuling(Body):
    case: Annotated[Name, Field(description="A ticket, or a transaction's id.")]
    ruling: Ruling


class Authorisation(Reasoned):
    pictures: Annotated[
        list[Seq],
        Field(max_length=50, description="The seqs of the ATTEMPTs whose pictures go in."),
    ] = []
    notes: Annotated[
        list[Seq],
        Field(max_length=1_000, description="The seqs of the events whose notes are printed."),
    ] = []
    print_reason: Annotated[Flag, Field(description="Whether `reason` is printed too.")] = False


class Bundle(Body):
    bundle: Upload
    fingerprint: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None


class NewToken(Body):
    name: Name
    role: Access


class Credentials(Body):
    token: Annotated[str, Field(min_length=1, max_length=200, repr=False)]
