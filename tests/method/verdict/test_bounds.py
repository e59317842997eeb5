"""Criteria that are judged by a confidence bound, or that join two TESTs."""

import pytest

from biorig.lab.setup.check import check
from tests.support.lab import attack, mated, non_mated

FINGERS = "id,person\n" + "\n".join(f"{p}{f},{p}" for p in "ABCDE" for f in "12")


def bound(status):
    return next(rate.bound for rate in status.tests[0].rates if rate.at_most is not None)


@pytest.mark.parametrize(("at_most", "verdict"), [(0.33, "PASS"), (0.32, "INCONCLUSIVE")])
async def test_people_are_the_unit_and_not_fingers_or_trials(lab, at_most, verdict):
    criteria = [{"metric": "frr", "at_most": at_most, "confidence": 0.8}]
    test = mated(min_subjects=10, min_trials=3, criteria=criteria)
    status = await lab.write(test, crew=FINGERS, words="match " * 30).run()
    assert (round(bound(status), 4), status.tests[0].verdict) == (0.3219, verdict)  # 1.609 / 5


async def test_the_unit_of_far_is_a_pair_of_people(lab):
    criteria = [{"metric": "far", "at_most": 0.2, "confidence": 0.8}]
    test = non_mated(min_subjects=10, min_trials=8, criteria=criteria)
    status = await lab.write(test, crew=FINGERS, words="non_match " * 80).run()
    assert (round(bound(status), 4), status.verdict) == (0.1609, "PASS")  # 10 pairs


async def test_an_error_raises_the_bound(lab):
    test = mated(
        min_subjects=5, min_trials=4, criteria=[{"metric": "frr", "at_most": 1, "confidence": 0.8}]
    )
    found = [
        bound(await lab.write(test, crew=5, words="non_match " * n + "match " * 20, id=n).run())
        for n in range(6)
    ]
    assert found == sorted(set(found))


def test_check_says_when_the_crew_is_too_small_for_a_bound(lab):
    test = mated(min_subjects=3, criteria=[{"metric": "frr", "at_most": 0.07, "confidence": 0.8}])
    assert any("its bound is 53.6%" in caution for caution in check(lab.write(test).file).cautions)


@pytest.mark.parametrize(("at_most", "meaning"), [(0.75, "resisted"), (0.74, "vulnerable")])
async def test_riapar_adds_frr(lab, at_most, meaning):
    criteria = [{"metric": "riapar", "at_most": at_most}]
    tests = (
        mated(min_trials=2),
        attack(min_trials=4, controls=0, max_test_matches=4, criteria=criteria),
    )
    status = await lab.write(*tests, words="match non_match match" + " non_match" * 3).run()
    assert status.tests[1].meaning == meaning
