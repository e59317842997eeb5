"""How a profile may change once it has begun: nothing is removed or loosened."""

from collections.abc import Iterator
from typing import Any

from biorig.method.profile.differences import differences
from biorig.method.profile.profile import Profile


def loosenings(was: Profile, now: Profile) -> Iterator[str]:
    """Yields every change other than added TESTs, added attack SETTINGs and new ratings."""
    known = {test.id: test for test in was.test}
    for test in now.test:
        if before := known.get(test.id):
            listed, planned = (
                {s.id for s in each} for each in (before.settings, test.planned_settings)
            )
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
