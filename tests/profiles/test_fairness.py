"""Where the sizes are ours, a good TOE passes each criterion and a bad one does not."""

import pytest

from benchmarks.fairness import chances, criteria_of
from biorig.lab.setup.templates import profiles


def designs():
    """Each different one once, without the brief example and what a scheme has fixed."""
    found = {}
    for name in (each.id for each in profiles()):
        for test, criterion in criteria_of(name):
            is_schemes = name.startswith(("fido", "pad")) or criterion.metric == "iapar"
            if not is_schemes and name != "fingerprint-example":
                sizes = test.model_dump_json(exclude={"id", "settings"})
                key = sizes, len(getattr(test, "planned_settings", ())), criterion.metric
                found.setdefault(
                    key, pytest.param(test, criterion, id=f"{name}-{criterion.metric}")
                )
    return list(found.values())


@pytest.mark.parametrize(("test", "criterion"), designs())
def test_a_third_of_the_ceiling_passes_and_twice_the_ceiling_does_not(test, criterion):
    good, bad = chances(test, criterion)
    assert good >= 0.9
    assert bad <= 0.05


def test_too_small_a_test_and_too_tight_a_limit_show():
    test, criterion = next(criteria_of("cen-face-basic"))
    small = test.model_copy(update={"min_subjects": 5, "min_people": 5})
    assert chances(small, criterion).bad > 0.1
    assert chances(test.model_copy(update={"max_test_non_matches": 4}), criterion).good < 0.7
