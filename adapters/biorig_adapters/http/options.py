"""The keys of [bench] for a remote TOE: its requests, and where its replies hold what."""

import json
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    StrictBool,
    StrictInt,
    StrictStr,
    field_validator,
    model_validator,
)

from biorig.plugin import (
    WIRING,
    AdapterOptions,
    FilePath,
    Higher,
    Options,
    PadScale,
    Seconds,
    Threshold,
)
from biorig_adapters.http.endpoint import Headers, Url, plain_names
from biorig_adapters.patterns import refuse_unknown

STATUS = "@status"  # in place of a field: the reply's HTTP status

_Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda word: str(word).upper()),
]
_Field = Annotated[str, Field(min_length=1)]  # such as data.results.0.score
_Values = Annotated[
    tuple[StrictBool | StrictInt | StrictStr, ...],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given]),
]


def as_json(value: object) -> str:
    """Returns a value as JSON, in which true is not 1."""
    return json.dumps(value)


class Call(Options):
    method: _Method = "GET"
    path: str
    body: dict[str, JsonValue] | None = None

    @field_validator("path")
    @classmethod
    def _is_under_the_url(cls, path: str) -> str:
        if not path.startswith("/") or not path.isprintable():
            raise ValueError("must begin with /, and follows `url`")
        return path

    @model_validator(mode="before")
    @classmethod
    def _a_body_is_posted(cls, table: Any) -> Any:
        keys = {key.lower() for key in table} if isinstance(table, dict) else set()
        return {"method": "POST", **table} if "body" in keys and "method" not in keys else table

    @property
    def takes(self) -> set[str]:
        return plain_names(self.path + as_json(self.body))


class Check(Call):
    facts: dict[str, _Field] = Field(default_factory=dict)


class Transaction(Call):
    """A request that waits for a presentation; or, with `poll`, one that begins to."""

    meanings: ClassVar[tuple[str, ...]]
    accepting: ClassVar[str | None] = None  # the meaning that lets somebody in

    poll: Call | None = None
    statuses: tuple[Annotated[int, Field(ge=400, le=599)], ...] = ()  # also read, beside 2xx
    result: _Field | None
    error: _Values = ()
    pending: _Values = ()
    reason: _Field | None = None
    transaction: _Field | None = None
    sample: _Field | None = None  # what the TOE acquired, in base64 or as a data: URL
    sample_type: Annotated[str, Field(pattern=r"^[a-z]+/[a-z0-9][a-z0-9.+_-]{0,126}$")] | None = (
        None
    )

    def meaning_of(self, value: object) -> str | None:
        word = as_json(value)
        return next((m for m in self.meanings if word in map(as_json, getattr(self, m))), None)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for meaning in self.meanings:
            for value in getattr(self, meaning):
                if (first := self.meaning_of(value)) != meaning:
                    raise ValueError(f"{as_json(value)} is both {first} and {meaning}; keep one")
                if self.result == STATUS and type(value) is not int:
                    raise ValueError(f"{meaning}: a status is a number; write it without quotes")
        if bool(self.poll) != bool(self.pending):
            raise ValueError("poll and pending go together; give both or neither")
        refuse_unknown(self.takes, ["id", "transaction"], "path or body")
        if self.poll:
            has_one = self.transaction or "transaction" in self.takes
            refuse_unknown(self.poll.takes, ["id", "transaction"] if has_one else ["id"], "poll")
        return self


class Enrol(Transaction):
    meanings = ("enrolled", "error", "pending")

    enrolled: Annotated[_Values, Field(min_length=1)]
    reference: _Field | None = None  # where the TOE chooses it


class Verify(Transaction):
    meanings = ("accept", "reject", "attack", "error", "pending")
    accepting = "accept"

    accept: Annotated[_Values, Field(min_length=1)]
    reject: Annotated[_Values, Field(min_length=1)]
    attack: _Values = ()
    score: _Field | None = None
    who: _Field | None = None


class Detect(Transaction):
    """The TOE's own word decides, or else its score against the lab's threshold."""

    meanings = ("bona_fide", "attack", "scored", "error", "pending")
    accepting = "bona_fide"

    result: _Field | None = None  # without it, every reply is `scored`
    bona_fide: _Values = ()
    attack: _Values = ()
    scored: _Values = ()  # the score decides
    score: _Field | None = None
    threshold: Threshold | None = None
    higher: Higher = "bona_fide"
    error_without_score: bool = False  # a null or absent score is the TOE's non-response

    @property
    def scale(self) -> PadScale:
        return PadScale(self.threshold, self.higher)

    @model_validator(mode="after")
    def _can_decide(self) -> Self:
        if "id" in self.takes | (self.poll.takes if self.poll else set()):
            raise ValueError("{id}: nobody is enrolled or claimed here; remove it")
        if not self.result and (listed := [m for m in self.meanings if getattr(self, m)]):
            raise ValueError(f"{listed[0]}: give `result`, the field that has this value")
        if not self.result and self.statuses:
            raise ValueError("statuses: give `result`, since a refusal's score means nothing")
        if self.scored or not self.result:
            if not self.score or self.threshold is None:
                raise ValueError(
                    "give `score` and `threshold`; or `result`, `bona_fide` and `attack`"
                )
        elif not (self.bona_fide and self.attack):
            raise ValueError(
                "give the values of `result` that mean `bona_fide` and `attack`; "
                "or `scored`, those by which the score decides"
            )
        if not self.score and self.scale != PadScale():
            raise ValueError("`threshold` and `higher` need `score`, the field that holds it")
        return self


class HttpOptions(AdapterOptions):
    url: Annotated[Url, WIRING]
    headers: Annotated[Headers, Field(default_factory=dict, repr=False), WIRING]
    ca_file: Annotated[FilePath | None, WIRING] = None
    reply_timeout_s: Annotated[Seconds, WIRING] = 10  # where no presentation is waited for
    poll_s: Annotated[Seconds, WIRING] = 0.25
    holds_one: bool = False
    check: Check
    detect: Detect | None = None
    enrol: Enrol | None = None
    verify: Verify | None = None
    holds: Call | None = None
    remove: Call | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if "?" in self.url:
            raise ValueError("url: a query belongs in each request's path; move it there")
        matching = {"enrol": self.enrol, "verify": self.verify, "remove": self.remove}
        lacking = [name for name, call in matching.items() if not call]
        if len(lacking) == len(matching) and not (self.detect or self.holds):
            raise ValueError(
                "give enrol, verify and remove; or detect, for a TOE that only detects attacks"
            )
        if lacking and (self.holds or len(lacking) < len(matching)):
            raise ValueError(f"{lacking[0]}: is required; enrol, verify and remove go together")
        if self.detect and self.detect.score:
            for name in sorted({"score", "threshold"} & self.check.facts.keys()):
                raise ValueError(f"check > facts: {name} is [bench.detect]'s; name it own_{name}")
        refuse_unknown(self.check.takes, [], "check")
        for name, call in ("holds", self.holds), ("remove", self.remove):
            refuse_unknown(call.takes if call else (), ["id"], name)
        return self
