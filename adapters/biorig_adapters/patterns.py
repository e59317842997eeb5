"""The regular expressions and the placeholders, such as {id}, that a lab writes in options."""

import re
from collections.abc import Callable, Collection
from typing import Annotated

from pydantic import AfterValidator, Field


def _compiles(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression ({error}); correct it") from None
    return text


Pattern = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(_compiles)]


# Not str.format, so that a JSON object's braces need no doubling.
_PLACEHOLDER = re.compile(r"\{([A-Za-z][\w:]*)\}")


def names_in(text: str) -> set[str]:
    return set(_PLACEHOLDER.findall(text))


def refuse_unknown(names: Collection[str], known: Collection[str], place: str) -> None:
    if unknown := set(names) - set(known):
        cure = f"use {' or '.join(f'{{{name}}}' for name in known)}" if known else "remove it"
        raise ValueError(f"{place}: {{{min(unknown)}}} stands for nothing here; {cure}")


def fill(text: str, value_of: Callable[[str], str]) -> str:
    """Replaces the placeholders in one pass, so that a value is never read as one."""
    return _PLACEHOLDER.sub(lambda found: value_of(found[1]), text)
