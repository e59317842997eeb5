"""The level of ISO/IEC 30107-3 that a profile states, or that its TESTs imply."""

import pytest

from biorig.method.profile.profile import Profile

SIZE = {"settings": [{"id": "a"}], "max_attempts": 1, "min_subjects": 2, "min_trials": 1}


def a_test(id_, phase, *metrics, **keys):
    criteria = [{"metric": metric, "at_most": 0.1} for metric in metrics]
    return {"id": id_, "phase": phase, "criteria": criteria, **SIZE, **keys}


LIVE = a_test("live", 2, "bpcer", presentation="bona_fide")
SPOOFS = a_test("spoofs", 3, "apcer", attack="presentation_attack")
MATED = a_test("mated", 2, "frr")
IMPOSTOR = a_test("impostor", 3, "iapar")
FLAGGED = a_test("flagged", 2, "bpcer"), a_test("unflagged", 3, "apcer")


def profile(tests, level=None):
    return Profile(name="P", modality="face", test=tests, pad_level=level)


@pytest.mark.parametrize(
    ("tests", "stated", "level"),
    [
        ([LIVE, SPOOFS], None, "pad_subsystem"),
        ([LIVE, SPOOFS], "Data capture", "data_capture"),
        ([MATED, IMPOSTOR], None, "full_system"),
        (FLAGGED, "pad_subsystem", "pad_subsystem"),
        ([MATED], None, None),
    ],
)
def test_the_level_is_as_stated_or_follows_from_the_tests(tests, stated, level):
    assert profile(tests, stated).level_tested == level


@pytest.mark.parametrize(
    ("tests", "stated", "needed"),
    [
        ([LIVE, SPOOFS], "full_system", "an impostor or concealer TEST"),
        ([IMPOSTOR], "full_system", "a mated TEST"),
        ([MATED, IMPOSTOR], "pad_subsystem", "a criterion on apcer"),
        ([*FLAGGED, IMPOSTOR], "pad_subsystem", "a criterion on apcer in test 'impostor'"),
        ([SPOOFS], "data_capture", "a criterion on bpcer in a TEST at a bench"),
        ([LIVE | {"extended": True}, SPOOFS], "pad_subsystem", "a criterion on bpcer"),
    ],
)
def test_a_level_that_the_tests_do_not_bear_out_is_refused(tests, stated, needed):
    with pytest.raises(ValueError, match=f'pad_level = "{stated}" needs {needed}'):
        profile(tests, stated)
