"""What differs between something that was frozen and how it is now."""

from collections.abc import Iterator
from typing import Any

from biorig.method.profile.fields import spelt


def differences(was: Any, now: Any, place: str = "") -> Iterator[str]:
    """Yields each difference of plain data, in words.

    Tables in a list are told apart by their ids, where they have any.
    """
    if was == now:
        return
    if _has_ids(was) and _has_ids(now):
        was, now = ({item["id"]: item for item in items} for items in (was, now))
        if [key for key in was if key in now] != [key for key in now if key in was]:
            yield f"{place}: the order has changed"
        for key in was | now:
            yield from differences(was.get(key), now.get(key), f"{place} {key!r}")
    elif isinstance(was, dict) and isinstance(now, dict):
        for key in was | now:
            inner = f"{place} > {spelt(key)}" if place else spelt(key)
            yield from differences(was.get(key), now.get(key), inner)
    elif was is None and isinstance(now, dict):
        yield f"{place} was added"
    elif now is None and isinstance(was, dict):
        yield f"{place} was removed"
    else:
        yield f"{place} was {_shown(was)} and is now {_shown(now)}"


def _has_ids(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(v, dict) and "id" in v for v in value)


def _shown(value: Any) -> str:
    return "not set" if value is None else repr(value)
