"""What differs from something that was frozen, and how a profile may change once it has begun."""

from collections.abc import Iterator
from typing import Any

from biorig.method.profile.fields import MAX_NAME_LENGTH, spelt
from biorig.method.profile.profile import Profile

CHANGED_COPY = "Changed copy of "


def as_changed_copy(profile: Profile) -> Profile:
    """Returns it under the name that a changed copy of a bundled profile goes by."""
    return renamed(profile, f"{CHANGED_COPY}{profile.name}"[:MAX_NAME_LENGTH].strip())


def renamed(profile: Profile, name: str) -> Profile:
    return profile.model_copy(update={"name": name})


def loosenings(was: Profile, now: Profile) -> Iterator[str]:
    """Yields every change other than added TESTs, added attack SETTINGs and new ratings."""
    if now.name == as_changed_copy(was).name:  # which those changes make of a bundled one
        now = renamed(now, was.name)
    known = {test.id: test for test in was.test}
    for test in now.test:
        if before := known.get(test.id):
            listed, planned = {s.id for s in before.settings}, {s.id for s in test.planned_settings}
            wanted = [*before.planned_settings, *(s for s in test.settings if s.id not in listed)]
            if left_out := next((s.id for s in wanted if s.id not in planned), None):
                yield f"profile > test {test.id!r}: SETTING {left_out!r} would not be run"
    yield from differences(_fixed(was, was), _fixed(now, was), "profile")


def _fixed(profile: Profile, was: Profile) -> dict[str, Any]:
    """Returns a profile as plain data, without what may change."""
    known = {test.id: {setting.id for setting in test.settings} for test in was.test}
    dump = profile.model_dump(mode="json")
    dump["test"] = [test for test in dump["test"] if test["id"] in known]
    old = {test.id for test in was.technology_test}
    dump["technology_test"] = [test for test in dump["technology_test"] if test["id"] in old]
    attacks = {test.id for test in profile.attacks}
    for test in dump["test"]:
        if test["id"] in attacks:
            test["min_settings"] = None
            test["settings"] = [
                setting | {"attack_potential": None}
                for setting in test["settings"]
                if setting["id"] in known[test["id"]]
            ]
    return dump


def differences(was: Any, now: Any, place: str = "") -> Iterator[str]:
    """Yields each difference of plain data, in words.

    Tables in a list are told apart by their ids, or else by their positions.
    """
    if was == now:
        return
    if _are_tables(was) and _are_tables(now):
        has_ids = all("id" in table for table in (*was, *now))
        was, now = (
            {table["id"] if has_ids else number: table for number, table in enumerate(tables, 1)}
            for tables in (was, now)
        )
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


def _are_tables(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _shown(value: Any) -> str:
    return "not set" if value is None else repr(value)
