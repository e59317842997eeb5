"""Reads and validates TOML files, with errors in a lab's words."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from biorig.errors import BadInput
from biorig.files.formats.text import MIB, read_text
from biorig.method.profile.fields import spelt

MAX_TOML_BYTES = MIB
MAX_DEPTH = 32

# Parsing a key takes time by the square of its parts.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*){{{MAX_DEPTH}}}"""
)

ModelT = TypeVar("ModelT", bound=BaseModel)

_PLAINLY = {
    "missing": "is required; add it",
    "model_type": "should be a table of the form { key = value }",
    "float_parsing": "should be a plain number; write 10% as 0.1",
    "dict_type": "should be a table",
    "tuple_type": "should be a list",
    "too_short": "should not be empty",
    "string_type": "should be text in quotes",
    "path_type": "should be a path in quotes",
}


def read_toml(path: Path) -> dict[str, Any]:
    # Text that was pasted from a document has spaces and line ends that TOML forbids.
    text = read_text(path, MAX_TOML_BYTES).replace("\N{NO-BREAK SPACE}", " ")
    try:
        return parse_toml(re.sub("\r\n?", "\n", text))
    except ValueError as error:
        raise BadInput(f"{path}: not valid TOML: {error}; correct it there") from error


def parse_toml(text: str) -> dict[str, Any]:
    """Returns the table. Raises ValueError if it is invalid, or nested too deeply."""
    with suppress(RecursionError):
        if not _DEEP_KEY.search(text) and _depth(table := tomllib.loads(text)) <= MAX_DEPTH:
            return table
    raise ValueError(f"nested far too deeply, over the limit of {MAX_DEPTH} levels")


def _depth(value: object) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def validate(schema: type[ModelT], table: Any, path: Path, *within: str) -> ModelT:
    """Returns the table as a `schema`, or raises BadInput with the first error.

    Later errors often follow from the first. `within` names the table in its file.
    """
    try:
        return schema.model_validate(table, context={"folder": path.parent})
    except ValidationError as error:
        first = error.errors()[0]
        place = " > ".join([*within, *_place(table, first["loc"])])
        raise BadInput(": ".join(filter(None, [str(path), place, cause_of(first)]))) from None


def cause_of(error: ErrorDetails) -> str:
    """Returns what is wrong, in words. The value is left out, since it may be a secret."""
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return _PLAINLY.get(error["type"], message)


def _place(value: Any, location: Sequence[int | str]) -> list[str]:
    """Names the items of a list by their ids, which a user can search for."""
    words: list[str] = []
    for step in location:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
            name = _get(value, "id")
            words[-1] += f" {name!r}" if isinstance(name, str) else f" number {step + 1}"
        elif not step.startswith("<"):  # the tag of a union's branch
            value = _get(value, step)
            words.append(spelt(step))
    return words


def _get(table: Any, key: str) -> Any:
    items = table.items() if isinstance(table, dict) else ()
    return next((value for name, value in items if name.lower() == key), None)
