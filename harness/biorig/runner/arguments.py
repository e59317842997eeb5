"""Checks on what a program passes in, made before any of it can reach a journal or a note."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass, fields

from msgspec import ValidationError, convert

from biorig.errors import BadInput

MAX_REASON_LENGTH = 2_000


def require_type(field: str, value: object, kind: object) -> None:
    """Raises BadInput unless the value is of that type. One name is no sequence of names."""
    try:
        with suppress(TypeError):  # msgspec knows no paths, which are checked as they are opened
            convert(value, kind)
    except ValidationError as error:
        raise BadInput(str(error).replace("Expected", "expected"), field=field) from None


@dataclass(frozen=True)
class Typed:
    """A dataclass that refuses a field of the wrong type."""

    def __post_init__(self) -> None:
        for each in fields(self):
            require_type(each.name, getattr(self, each.name), each.type)


def checked_reason(reason: str | None) -> str | None:
    """Returns a person's reason as it was typed. Raises BadInput unless it is printable text."""
    require_type("reason", reason, str | None)
    if reason is not None:
        ink = "".join(reason.split())
        # Not `isprintable` for all: Persian needs joiners, and new letters are unknown to it.
        is_text = {"Cc", "Cs"}.isdisjoint(map(unicodedata.category, ink))
        if not (is_text and any(map(str.isprintable, ink)) and len(reason) <= MAX_REASON_LENGTH):
            cure = f"say why, in 1 to {MAX_REASON_LENGTH:,} printable characters"
            raise BadInput(cure, field="reason")
    return reason
