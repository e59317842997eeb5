"""The `[table]` of an evaluation file: how a lab's table of ATTEMPTs is to be read."""

from enum import StrEnum, auto
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field

from biorig.method.profile.fields import NUMBER, Name, Schema, any_spelling, suggestion

DayOrder = Literal["day-first", "month-first", "year-first"]
Decimal = Literal["point", "comma"]

MAX_WORDS = 1_000  # in one column


class Column(StrEnum):
    """What a column can give. All but `person` and `duration_s` are columns of an export."""

    SUBJECT = auto()
    OUTCOME = auto()
    TEST = auto()
    SETTING = auto()
    TRIAL = auto()
    ATTEMPT = auto()
    ROLE = auto()
    CLAIM = auto()
    PERSON = auto()
    ATTACK_DETECTED = auto()
    FALSE_MATCH = auto()
    SCORE = auto()
    STARTED_AT = auto()
    DURATION_MS = auto()
    DURATION_S = auto()
    REASON = auto()
    KEYED_BY = auto()
    ARTEFACT = auto()
    ATTACKER = auto()
    TRANSACTION = auto()
    RULING = auto()
    RULED_BY = auto()
    SEQ = auto()
    WITHDRAWN = auto()
    SIMULATED = auto()
    PARTS = auto()
    ASKED = auto()
    STANDING = auto()
    FTE_OF = auto()
    ACCEPTED_UNASKED = auto()
    UPHELD = auto()
    UPHELD_BY = auto()
    POINTS = auto()
    AMONG = auto()
    AMONG_TEST = auto()


# The outcomes of attacks and of non-mated TRIALs have words of their own: there, "pass" may mean
# that the TOE was fooled, or that it was not.
ATTACK_OUTCOME = "attack_outcome"
WORDED = (
    Column.OUTCOME,
    ATTACK_OUTCOME,
    Column.TEST,
    Column.SETTING,
    Column.ROLE,
    Column.RULING,
    Column.WITHDRAWN,
    Column.ASKED,
    Column.ATTACK_DETECTED,
    Column.FALSE_MATCH,
    Column.ACCEPTED_UNASKED,
)


def _among(known: tuple[str, ...]) -> BeforeValidator:
    def checked(table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in known:
                raise ValueError(f"there is no {key!r}; {suggestion(key, known)}")
        return table

    return BeforeValidator(checked)


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("is no time zone; give one such as UTC or Europe/Berlin") from None


_Headers = Annotated[
    tuple[Name, ...],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given]),
    Field(max_length=500),
]
_Word = Annotated[Name, BeforeValidator(lambda v: str(v).lower() if isinstance(v, bool) else v)]
_Words = Annotated[dict[Name, _Word], Field(max_length=MAX_WORDS)]


class Layout(Schema):
    """How a table of ATTEMPTs is to be read, where its headers and words do not say."""

    columns: Annotated[dict[Column, _Headers], _among((*Column,))] = Field(
        default_factory=dict, description="The header that gives each. Several are joined."
    )
    ignore: _Headers = Field(default=(), description="Headers that are not to be read.")
    constants: Annotated[dict[Column, _Word], _among((*Column,))] = Field(
        default_factory=dict, description="For the columns that the table lacks."
    )
    words: Annotated[dict[str, _Words], _among(WORDED)] = Field(
        default_factory=dict, description="What each word of a column means."
    )
    zone: Annotated[Name, AfterValidator(_zone)] | None = None  # of times that state none
    dates: Annotated[DayOrder, any_spelling("-")] | None = None
    decimal: Annotated[Decimal, any_spelling()] | None = None
    sheet: Name | None = None
    # Of the scores of a TOE that only detects attacks
    higher: Annotated[Literal["bona_fide", "attack"], any_spelling()] | None = None
    threshold: Annotated[float, NUMBER] | None = None

    def overridden_by(self, other: Self) -> Self:
        """Returns it with all that the other one says."""
        words = {
            k: self.words.get(k, {}) | other.words.get(k, {}) for k in self.words | other.words
        }
        joined = {
            "columns": self.columns | other.columns,
            "ignore": self.ignore + other.ignore,
            "constants": self.constants | other.constants,
            "words": words,
        }
        return self.model_copy(update=other.model_dump(exclude_none=True) | joined)
