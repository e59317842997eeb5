"""Reads a score as a person types it, or as an app shows it."""

import re
import unicodedata
from decimal import Decimal

_SCORE = re.compile(r"([-+]?(?:\d{1,20}(?:[.,]\d{0,20})?|[.,]\d{1,20})(?:e[-+]?\d\d?)?) ?(%?)")


def read_score(text: str, *known: float | None) -> float | None:
    """Returns the score in a text such as 0.87, 0,87 or 87%, or None if it is not one.

    87% is 0.87, unless one of the `known` scores, such as the threshold, is above 1: then it is 87.
    """
    plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").strip().lower()
    if not (found := _SCORE.fullmatch(plain)):
        return None
    number = Decimal(found[1].replace(",", "."))  # a float over 100 could fall below the threshold
    is_a_share = found[2] and all((each or 0) <= 1 for each in known)
    return float(number / 100 if is_a_share else number)
