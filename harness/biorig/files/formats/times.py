"""Reads a column of dates and times as people write them. None is guessed, nor any zone."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache

from biorig.files.formats.numbers import Ambiguous
from biorig.files.formats.records import possible_days, today

_FIRST_YEAR = 1990  # programs write an empty date as 1899-12-30, 1970-01-01 or the like
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_CLOCK = re.compile(
    r"(?:(?<=\d)T|\bat |(?<![\d:]))(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?"
    r"(?:\s*([ap])\.?m\b\.?)?\s*(?:(Z|UTC|GMT)\b)?([-+]\d\d:?\d\d)?",
    re.IGNORECASE,
)
_NUMERIC = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_PLACES = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}
_MAX_LENGTH = 80


class Times:
    """Reads one column. All its dates are in one order: that given, or the only one that fits."""

    def __init__(self, texts: Iterable[str], zone: tzinfo | None, order: str | None) -> None:
        self._zone, self._latest = zone, today() + timedelta(days=1)  # in any zone
        self._day = cache(self._read_day)
        self.used_zone = False
        days = {_split(text)[0] for text in texts if not _ISO.match(text)}
        self._readings = {day: found for day in days if (found := self._by_order(day))}
        orders = [set(found) for found in self._readings.values()]
        self._orders = {order} if order else set(_PLACES).intersection(*orders)
        self.order = min(self._orders) if orders and len(self._orders) == 1 else None

    def read(self, text: str) -> datetime | date:
        """Returns a time in UTC, or a day where the text has no more. Raises ValueError."""
        found = self._read(text)
        day = found.date() if isinstance(found, datetime) else found
        if day.year < _FIRST_YEAR or day > self._latest:
            raise ValueError(f"{text!r} would be {day}, on which no test was made")
        if not isinstance(found, datetime):
            return found
        if not found.tzinfo:
            if not self._zone:
                raise Ambiguous("the time has no zone; give one, such as Europe/Berlin", "zone")
            found, self.used_zone = found.replace(tzinfo=self._zone), True
        return found.astimezone(UTC)

    def _read(self, text: str) -> datetime | date:
        if _ISO.match(text):
            with suppress(ValueError):
                return datetime.fromisoformat(text)
        day, clock = _split(text)
        return datetime.combine(self._day(day), _time(clock)) if clock else self._day(day)

    def _read_day(self, text: str) -> date:
        if readings := self._readings.get(text):
            days = {day for order, day in readings.items() if order in self._orders}
        else:  # a bare number is a spreadsheet's count of days, or no date at all
            days = set() if re.fullmatch(r"\d{0,7}([.,]\d*)?", text) else possible_days(text)
        if len(days) == 1:
            return days.pop()
        if days or readings:
            cause = "could be either of two days" if days else "is not in the others' order"
            raise Ambiguous(f"{text!r} {cause}; give day-first, month-first or year-first", "dates")
        raise ValueError(f"{text[:40]!r} is no date" if text else "the time has no date")

    def _by_order(self, text: str) -> dict[str, date]:
        """Returns the day that a date such as 03/04/25 is, in each order that it can have."""
        if not (found := _NUMERIC.fullmatch(text)):
            return {}
        numbers, days = [int(found[n]) for n in (1, 3, 4)], {}
        for order, places in _PLACES.items():
            year, month, day = (numbers[at] for at in places)
            is_unheard_of = found[2] == "." and order != "day-first"
            with suppress(ValueError):
                if not is_unheard_of:
                    days[order] = date(year + 2000 * (year < 100), month, day)
        return days


def _split(text: str) -> tuple[str, re.Match[str] | None]:
    """Returns a text's date, and its time of day."""
    if len(text) > _MAX_LENGTH or not (clock := _CLOCK.search(text)):
        return text, None
    return f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,"), clock


def _time(clock: re.Match[str]) -> time:
    hour, minute, second, fraction, half, utc, offset = clock.groups("")
    if half and int(hour) <= 12:
        hour = str(int(hour) % 12 + 12 * (half.lower() == "p"))
    try:
        zone = offset or "Z" * bool(utc)
        return time.fromisoformat(f"{hour:0>2}:{minute}:{second or '00'}.{fraction or 0}{zone}")
    except ValueError:
        raise ValueError(f"{clock[0]!r} is no time of day") from None
