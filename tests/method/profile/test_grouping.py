"""Groups are found in values as people type them."""

import pytest

from biorig.method.profile.grouping import THE_REST, fit_to_show, grouped_columns
from biorig.method.profile.quota import Quota

GROUPS = ("Māori", "South Asian", "3", "18\N{EN DASH}30", "31+", "Not stated", "Other")


@pytest.mark.parametrize(
    ("value", "group"),
    [
        ("MA\N{COMBINING MACRON}ORI", "Māori"),
        ("south \N{NO-BREAK SPACE}asian", "South Asian"),
        ("3.0", "3"),
        ("3.5", "Other"),
        ("18-30", "18\N{EN DASH}30"),
        ("30,9", "18\N{EN DASH}30"),
        ("31", "31+"),
        ("Maori", "Other"),
        ("", "Not stated"),
    ],
)
def test_a_value_is_in_the_group_that_was_meant(value, group):
    assert Quota(column="Of", groups=GROUPS).group_of({"of": value}) == group


def found(column, *values):
    people = [{column: value} for value in values for _ in range(5)]
    return grouped_columns([], people, [column])[0].groups


def test_the_groups_of_a_column_without_a_quota():
    assert found("site", "ROME", "Rome", "La  Paz", "La Paz") == ("La Paz", "Rome")
    sites = tuple(f"site {n}" for n in range(30))
    assert found("site", *reversed(sites)) == sites
    assert found("age", "25", "60.5", "unknown") == ("18-30", "51+")
    assert found("age", "46+", "18-30", "31-45") == ("18-30", "31-45", "46+")


def test_nobody_is_lost_where_a_group_has_the_name_of_the_pool():
    sizes = {"a": range(5), "b": range(5, 11), THE_REST: range(11, 20), "c": range(20, 21)}
    (shown,) = fit_to_show([{name: frozenset(own) for name, own in sizes.items()}], range(21))
    assert {name: len(own) for name, own in shown.items()} == {"b": 6, THE_REST: 15}
