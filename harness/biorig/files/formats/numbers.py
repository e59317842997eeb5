"""Reads a column of numbers as people write them, and refuses those that read in two ways."""

import math
import re
from collections.abc import Iterable

_SPACING = str.maketrans({"\N{MINUS SIGN}": "-"} | dict.fromkeys(" '’\u00a0\u2009\u202f"))  # noqa: RUF001
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_WHOLE = re.compile(r"[^\W\d]*[ #]*(\d{1,3}(?:[., ']\d{3})+|\d{1,9})(?:[.,]0{0,2})?")


def read_whole(text: str) -> int:
    """Returns the number in a text such as 7, 7.0, #7 or T7. Raises ValueError."""
    if len(text) > 30 or not (found := _WHOLE.fullmatch(text)):
        raise ValueError(f"{text[:40]!r} is no whole number")
    return int(re.sub(r"\D", "", found[1]))


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Returns the mark that the first telling number has. One such as 1,234 tells nothing."""
    for text in texts:
        if (at := max(text.rfind("."), text.rfind(","))) >= 0:
            mark = text[at]
            if text.count(mark) > 1:
                return _other(mark)
            if not _GROUPED[mark].fullmatch(text):
                return mark
    return None


class Ambiguous(ValueError):
    """A cell can be read in two ways, and an option settles it."""

    def __init__(self, words: str, option: str) -> None:
        super().__init__(words)
        self.option = option


def read_number(text: str, mark: str | None) -> float:
    """Returns a number that has that decimal mark, if it is known. Raises ValueError."""
    digits = text
    if mark != "." or not _PLAIN.fullmatch(text):
        digits = text.translate(_SPACING)
        if not mark and any(each.fullmatch(digits) for each in _GROUPED.values()):
            raise Ambiguous(f"is {text!r} decimals or thousands? Give point or comma", "decimal")
        whole, point, decimals = digits.partition(mark := mark or ".")
        if _GROUPED[_other(mark)].fullmatch(whole):
            whole = whole.replace(_other(mark), "")
        digits = whole + "." * bool(point) + decimals
        if _other(mark) in whole or not _PLAIN.fullmatch(digits):
            raise ValueError(f"{text[:40]!r} is no number with the decimal mark {mark!r}")
    if not math.isfinite(number := float(digits)):
        raise ValueError(f"{text[:40]!r} is too large")
    return number


def _other(mark: str) -> str:
    return "," if mark == "." else "."
