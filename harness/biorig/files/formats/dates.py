"""Reads dates, however a table spells them."""

import re
from datetime import date, datetime

_DEFAULT_DAYS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001 (only their dates are used)


def today() -> date:
    """Returns today's date in this computer's time zone."""
    return datetime.now().astimezone().date()


def possible_days(text: str) -> set[date]:
    """Returns the days that a text may mean: none, one, or two if day and month could swap."""
    from dateutil import parser  # here, since most tables have no date

    year_first = bool(re.match(r"\d{4}", text))
    day_first = [False] if year_first else [True] if "." in text else [False, True]
    found = set()
    for order in day_first if len(text) < 50 else ():
        try:
            days = {
                parser.parse(text, default=day, dayfirst=order, ignoretz=True).date()
                for day in _DEFAULT_DAYS
            }
        except (ValueError, OverflowError):
            continue
        if len(days) == 1:  # or a part was missing, and came from the default
            found |= days
    return found


def latest_reading(text: str) -> date | None:
    """Returns the last day that a text may mean. 27-01-03 may also begin with its year."""
    days = possible_days(text)
    if re.fullmatch(r"\d\d(-?)\d\d\1\d\d", text):
        days |= possible_days(f"20{text}")
    return max(days, default=None)


def read_date(column: str, text: str) -> date:
    """Returns the day in a cell. Raises ValueError if there is none, or it is ambiguous."""
    if len(days := possible_days(text)) != 1:
        cause = "could be either of two days" if days else "is no date"
        raise ValueError(f"{column}: {text!r} {cause}; write it as year-month-day")
    return days.pop()
