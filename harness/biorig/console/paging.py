"""A page of a long list, and searching it."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

T = TypeVar("T")

PAGE_SIZE = 50


@dataclass(frozen=True)
class Paged(Generic[T]):
    rows: Sequence[T]
    number: int  # from 1
    last: int
    total: int


def paged(rows: Sequence[T], number: int, size: int = PAGE_SIZE) -> Paged[T]:
    """A list may have shrunk since a link was made, so a number beyond it gives the last page."""
    last = max(ceil(len(rows) / size), 1)
    number = min(max(number, 1), last)
    return Paged(rows[(number - 1) * size : number * size], number, last, len(rows))


def is_found(wanted: str, *texts: str) -> bool:
    wanted = unicodedata.normalize("NFC", wanted).strip().casefold()
    return any(wanted in text.casefold() for text in texts)
