"""What an ARTEFACT cost, as people type it, and how that stands to a limit."""

import re
from enum import StrEnum
from typing import Self

from msgspec import Struct

MAX_LENGTH = 40

_WORDS = {"€": "EUR", "EURO": "EUR", "EUROS": "EUR", "£": "GBP", "US$": "USD", "₹": "INR"}
_WORDS |= {"DOLLAR": "$", "DOLLARS": "$"}
# Signs that several currencies share. One is taken for the limit's, if that is among them.
_SIGNS = {
    "$": {"USD", "AUD", "CAD", "HKD", "MXN", "NZD", "SGD", "TWD"},
    "¥": {"CNY", "JPY"},
    "KR": {"DKK", "ISK", "NOK", "SEK"},
}
_TYPED = re.compile(r"(?P<before>[^\d.,]*)(?P<number>[\d.,' ]*\d)(?:[.,]-)?(?P<after>\D*)")
_NUMBERS = [
    re.compile(r"(?P<whole>[1-9]\d{0,2}(?:[,' ]\d{3})+)(?:\.(?P<part>\d+))?"),  # 1,200.50
    re.compile(r"(?P<whole>[1-9]\d{0,2}(?:[. ]\d{3})+)(?:,(?P<part>\d+))?"),  # 1.200,50
    re.compile(r"(?P<whole>\d*)(?:[.,](?P<part>\d+))?"),
]
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


class Standing(StrEnum):
    """How a cost stands to a limit, from the best to the worst."""

    WITHIN = "within"
    NO_COST = "no_cost"
    NOT_COMPARABLE = "not_comparable"  # it is in another currency, and none is ever converted
    ABOVE = "above"


class Cost(Struct, frozen=True, forbid_unknown_fields=True):
    amount: float
    currency: str | None = None  # a code, or a sign such as $; without one, it is the limit's

    def __str__(self) -> str:
        in_cents = round(self.amount, 2) == self.amount
        amount = f"{self.amount:,.2f}".removesuffix(".00") if in_cents else f"{self.amount:,.4f}"
        if self.currency in ("$", "¥"):
            return self.currency + amount
        return f"{amount} {self.currency}" if self.currency else amount

    @classmethod
    def read(cls, text: str, currency: str = "") -> Self:
        """Returns the cost in a text such as "$12" or "12,50 EUR". Raises ValueError if in doubt.

        `currency` is one that was given apart from it.
        """
        plain = " ".join(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())
        if len(plain) > MAX_LENGTH or not (typed := _TYPED.fullmatch(plain)):
            raise _not_a_cost(text)
        words = {word.strip().upper() for word in (typed["before"], typed["after"], currency)}
        named = {_WORDS.get(word, word) for word in words if word}
        if not all(word in _SIGNS or re.fullmatch("[A-Z]{3}", word) for word in named):
            raise _not_a_cost(f"{text} {currency}".strip())
        named -= {sign for sign, codes in _SIGNS.items() if codes & named}
        if len(named) > 1:
            raise ValueError(f"the cost is in {' and '.join(sorted(named))}; give one currency")
        return cls(_amount(typed["number"]), named.pop() if named else None)

    def is_in(self, currency: str | None) -> bool:
        return self.currency in (None, currency) or currency in _SIGNS.get(self.currency or "", ())


def standing(cost: Cost | None, limit: Cost) -> Standing:
    if cost is None:
        return Standing.NO_COST
    if not cost.is_in(limit.currency):
        return Standing.NOT_COMPARABLE
    return Standing.ABOVE if cost.amount > limit.amount else Standing.WITHIN


def _amount(number: str) -> float:
    if _THOUSANDS_OR_DECIMALS.fullmatch(number):
        cure = f"write {number.replace('.', '')}, or give two decimals"
        raise ValueError(f"is the cost {number} thousands or decimals? To be clear, {cure}")
    for form in _NUMBERS:
        if found := form.fullmatch(number):
            whole = "".join(filter(str.isdigit, found["whole"]))
            return round(float(f"{whole}.{found['part'] or 0}"), 4)  # a formula leaves a tail
    raise _not_a_cost(number)


def _not_a_cost(text: str) -> ValueError:
    cure = "write one amount, such as 12.50 or 12.50 EUR"
    return ValueError(f"the cost {text[:MAX_LENGTH]!r} cannot be read; {cure}")
