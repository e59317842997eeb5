"""A regular expression that a lab writes, to tell what a TOE's text means."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field


def _compiles(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression ({error}); correct it") from None
    return text


Pattern = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(_compiles)]
