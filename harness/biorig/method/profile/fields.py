"""The base of every table that users write: any key case, and no unknown keys."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_COUNT = 10_000_000
MAX_NAME_LENGTH = 200
MAX_PROSE_LENGTH = 5_000

# The fourteen constants of 4.2, which messages spell as the standard does.
CONSTANTS = frozenset(
    {
        "MAX_ATTEMPTS",
        "MIN_SETTINGS",
        "MIN_SUBJECTS",
        "MIN_TRIALS",
        "MAX_SETTING_NON_MATCHES",
        "MAX_SUBJECT_ERRORS",
        "MAX_SUBJECTS_FAIL",
        "MAX_SUBJECT_NON_MATCHES",
        "MAX_TEST_ERRORS",
        "MAX_TEST_NON_MATCHES",
        "MAX_SETTING_MATCHES",
        "MAX_SUBJECT_MATCHES",
        "MAX_SUBJECTS_PASS",
        "MAX_TEST_MATCHES",
    }
)


def spelt(key: str) -> str:
    """Returns a key as messages spell it: the standard's constants in capitals."""
    return key.upper() if key.upper() in CONSTANTS else key


def suggestion(word: str, known: Iterable[str]) -> str:
    """Returns the cure for a word that is not known: the nearest one, or all of them."""
    known = list(dict.fromkeys(known))
    if nearest := get_close_matches(word[:MAX_NAME_LENGTH].lower(), known, n=1):
        return f"did you mean {spelt(nearest[0])}?"
    return f"use one of: {', '.join(map(spelt, known))}" if known else "remove it"


def repeated(words: Iterable[str]) -> str | None:
    """Returns the first word that is there twice, if any."""
    return next((word for word, count in Counter(words).items() if count > 1), None)


def lower_keys(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    if twice := repeated(key.lower() for key in table):
        raise ValueError(f"{spelt(twice)} is given twice, in different case; keep one")
    return {key.lower(): value for key, value in table.items()}


def clean_name(text: str) -> str:
    """Returns a name as it is compared and shown.

    It refuses control characters, which could rewrite a prompt.
    """
    name = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise ValueError(f"must have 1 to {MAX_NAME_LENGTH} characters")
    if any(unicodedata.category(character) == "Cc" for character in name):
        raise ValueError("must be one line, without control characters")
    return name


def _clean_prose(text: str) -> str:
    if any(unicodedata.category(c) == "Cc" and c not in "\n\t" for c in text):
        raise ValueError("must not hold control characters")
    return text.strip()


def _currency_code(text: str) -> str:
    if not re.fullmatch("[A-Z]{3}", code := text.strip().upper()):
        raise ValueError('must be a code of three letters, such as "USD" or "EUR"')
    return code


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def any_spelling(joiner: str = "_") -> BeforeValidator:
    """Reads "Non-Mated", "non mated" and "non_mated" as one word."""

    def respell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return joiner.join(re.sub("[-_,]", " ", value.lower()).split())

    return BeforeValidator(respell)


NUMBER = BeforeValidator(_not_a_flag)
# A whole number will do for text. A float will not, since version 1.10 would become 1.1.
_TEXT = BeforeValidator(lambda value: str(value) if type(value) is int else value)
Name = Annotated[str, _TEXT, AfterValidator(clean_name)]
Prose = Annotated[str, Field(max_length=MAX_PROSE_LENGTH), _TEXT, AfterValidator(_clean_prose)]
Count = Annotated[int, Field(ge=1, le=MAX_COUNT), NUMBER]
Whole = Annotated[int, Field(ge=0, le=MAX_COUNT), NUMBER]
Currency = Annotated[str, AfterValidator(_currency_code)]
Share = Annotated[float, Field(ge=0, le=1), NUMBER]


class Schema(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def _unknown(cls, key: str) -> str:
        if key.upper() in CONSTANTS:
            return f"{key.upper()} belongs to a TEST; move it directly under [[test]]"
        return f"unknown key {key!r}; {suggestion(key, cls.model_fields)}"

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key.lower() not in cls.model_fields:
                raise ValueError(cls._unknown(key))
        return lower_keys(table)
