"""Differences in words."""

from biorig.method.profile.revision import differences


def test_tables_without_ids_are_told_apart_by_position():
    was = {"criteria": [{"metric": "frr", "at_most": 0.3}]}
    now = {"criteria": [{"metric": "frr", "at_most": 0.5}, {"metric": "fta"}]}
    assert list(differences(was, now)) == [
        "criteria 1 > at_most was 0.3 and is now 0.5",
        "criteria 2 was added",
    ]
