"""The hierarchy of a TEST's limits (4.2.2, 4.2.3): which count is held to which.

A count is a number, or an array with one for each of a quote's replicas.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from biorig.method.profile.scenario_test import Test
from biorig.method.state.counts import reached

Counts = Mapping[str, Any]  # by the key of the limit


class Hierarchy(NamedTuple):
    """The counts of each SETTING, and those that decide the TEST."""

    of_settings: list[Counts]
    of_test: Counts


def of_block(test: Test) -> tuple[int | None, int | None]:
    """Returns the limits on a SUBJECT's adverse TRIALs in one SETTING, and on their ERRORs."""
    return test.limit(test.limits.subject), test.limit("max_subject_errors")


def hierarchy(
    test: Test, adverse: Sequence[Any], subjects_at_limit: Sequence[Any], test_errors: Any
) -> Hierarchy:
    """`adverse` and `subjects_at_limit` have a count for each SETTING."""
    keys = test.limits
    of_settings: list[Counts] = [
        {keys.setting: trials, keys.subjects: subjects}
        for trials, subjects in zip(adverse, subjects_at_limit, strict=True)
    ]
    decided = sum(any_reached(test, counts) for counts in of_settings)
    of_test = {keys.test: sum(adverse), "max_test_errors": test_errors, keys.settings: decided}
    return Hierarchy(of_settings, of_test)


def any_reached(test: Test, counts: Counts) -> Any:
    """Whether any of the counts has reached its limit."""
    return sum(reached(count, test.limit(key)) for key, count in counts.items()) > 0
