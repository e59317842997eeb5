"""Each rule at its edge, and that the verdict names it."""

import pytest

from tests.support.lab import attack, mated, non_mated

TWO = [{"id": "a"}, {"id": "b"}]
WORDS = {"m": "match", "n": "non_match", "d": "attack_detected", "e": "error", "f": "fault"}


def words(letters):
    return " ".join(WORDS[letter] for letter in letters.replace(" ", ""))


def four(make, **keys):
    """Two SUBJECTs with two TRIALs each, of one ATTEMPT, under only the limits given."""
    unbounded = {"max_test_non_matches": 99} if make is mated else {"max_test_matches": 99}
    if make is attack:
        unbounded["controls"] = 0
    return make(**{"min_subjects": 2, "min_trials": 2, "max_attempts": 1} | unbounded | keys)


@pytest.mark.parametrize(
    ("limits", "below", "at", "rule"),
    [
        ({"max_test_non_matches": 2}, "nm mm", "nm mn", "MAX_TEST_NON_MATCHES"),
        ({"max_setting_non_matches": 2}, "nm mm", "nm mn", "max_settings_fail"),
        (
            {"max_subject_non_matches": 2, "max_subjects_fail": 1},
            "nm mn",
            "nn mm",
            "max_settings_fail",
        ),
        (
            {"max_subject_non_matches": 1, "max_subjects_fail": 2},
            "nn mm",
            "nm nm",
            "max_settings_fail",
        ),
        (
            {"max_subject_errors": 2, "max_test_errors": 1, "error_is_non_match": True},
            "em em",
            "ee mm",
            "MAX_TEST_ERRORS",
        ),
        (
            {
                "max_subject_errors": 1,
                "max_test_errors": 2,
                "error_is_non_match": True,
                "settings": TWO,
            },
            "em mm em mm",  # one SUBJECT twice is still one
            "em mm mm em",
            "MAX_TEST_ERRORS",
        ),
        (
            {"max_setting_non_matches": 1, "max_settings_fail": 2, "settings": TWO},
            "nn mm mm mm",
            "nm mm nm mm",
            "max_settings_fail",
        ),
        ({"criteria": [{"metric": "frr", "at_most": 0.25}]}, "nm mm", "nm nm", "criterion"),
    ],
)
async def test_phase_2_limit(lab, limits, below, at, rule):
    passed = await lab.write(four(mated, **limits), words=words(below)).run()
    failed = await lab.write(four(mated, **limits), words=words(at), id="second").run()
    assert (passed.tests[0].verdict, passed.verdict) == ("PASS", "PASS")
    assert (failed.tests[0].verdict, failed.tests[0].rule.name) == ("FAIL", rule)
    assert (failed.verdict, failed.rule.name, failed.state) == (
        "FAIL",
        "performance_fail",
        "finished",
    )


@pytest.mark.parametrize(
    ("limits", "below", "at", "rule"),
    [
        ({"max_test_matches": 2}, "mn nn", "mn nm", "MAX_TEST_MATCHES"),
        ({"max_setting_matches": 2}, "mn nn", "mn nm", "max_settings_pass"),
        ({"max_subject_matches": 2, "max_subjects_pass": 1}, "mn nm", "mm nn", "max_settings_pass"),
        ({"max_subject_matches": 1, "max_subjects_pass": 2}, "mm nn", "mn mn", "max_settings_pass"),
        (
            {"criteria": [{"metric": "iapar", "at_most": 0.25}], "settings": TWO},
            "mn nn mn nn",
            "mm nn nn nn",  # pooled, this would be 25%
            "criterion",
        ),
        ({"criteria": [{"metric": "apcer", "at_most": 0.25}]}, "nd dd", "nn dd", "criterion"),
        (
            {"attack": "concealer", "error_evades": False, "max_test_matches": 1},
            "md em",
            "mm mn",
            "MAX_TEST_MATCHES",
        ),
        (
            {"attack": "concealer", "error_evades": True, "max_test_matches": 1, "max_attempts": 3},
            "md mm",
            "mm me",
            "MAX_TEST_MATCHES",
        ),
    ],
)
async def test_phase_3_limit(lab, limits, below, at, rule):
    resisted = await lab.write(four(attack, **limits), words=words(below)).run()
    fooled = await lab.write(four(attack, **limits), words=words(at), id="second").run()
    assert (resisted.tests[0].verdict_in_words, resisted.verdict) == ("Resisted", "PASS")
    assert (fooled.tests[0].verdict_in_words, fooled.tests[0].rule.name) == (
        "Vulnerable",
        rule,
    )
    assert (fooled.verdict, fooled.rule.name) == ("FAIL", "vulnerable")


async def test_a_rate_equal_to_its_ceiling_is_within_it(lab):
    test = mated(min_trials=100, criteria=[{"metric": "frr", "at_most": 0.07}])
    assert (await lab.write(test, words=words("n" * 7 + "m" * 93)).run()).verdict == "PASS"


async def test_rates_count_what_their_definitions_say(lab):
    test = mated(min_trials=4, max_attempts=2, retry_non_match=True)
    status = await lab.write(test, words=words("em nm dn ee")).run()
    assert {rate.metric: (rate.count, rate.total) for rate in status.tests[0].rates} == {
        "frr": (2, 4),
        "gfrr": (2, 4),
        "fnmr": (3, 5),
        "fta": (3, 8),
        "bpnrr": (3, 8),
        "bpcer": (1, 5),
        "fte": (0, 1),
    }


async def test_an_error_leaves_its_setting_short(lab):
    status = await lab.write(four(mated, settings=TWO), words=words("mm mm mm me")).run()
    assert (status.tests[0].rule.name, status.verdict) == ("formula_1", "INCONCLUSIVE")
    assert "SETTING b has 3 of the 4" in status.tests[0].rule.reason


async def test_a_criterion_that_was_not_measured_leaves_the_test_short(lab):
    test = mated(
        max_attempts=1, error_is_non_match=True, criteria=[{"metric": "fnmr", "at_most": 1}]
    )
    status = await lab.write(test, words="error").run()
    assert (status.tests[0].rule.name, status.verdict) == ("not_measured", "INCONCLUSIVE")


@pytest.mark.parametrize(
    ("script", "verdict", "conclusive"),
    [
        ("nm nn nm", "FAIL", 2),
        ("nn", "INCONCLUSIVE", 0),
        ("m nn nn", "INCONCLUSIVE", 0),
        ("m mn nn", "PASS", 1),
    ],
)
async def test_controls_frame_a_block(lab, script, verdict, conclusive):
    status = await lab.write(attack(min_trials=2, controls=2), words=words(script)).run()
    assert (status.state, status.tests[0].verdict) == ("finished", verdict)
    assert status.tests[0].conclusive == conclusive
    controls = [a.trial for a in lab.attempts("control")]
    assert controls == list(range(1, len(controls) + 1))


@pytest.mark.parametrize(
    ("test", "script", "kinds"),
    [
        (mated(extended=True, max_test_non_matches=1), "n", ["extended_fail"]),
        (attack(max_attempts=1), "m e m", ["only_errors"]),
        (attack(), "m fn m", ["void_attack"]),
        (attack(), "fm n fm", []),
        (mated(), "fm", []),
    ],
)
async def test_open_points_hold_back_a_pass(lab, test, script, kinds):
    status = await lab.write(test, words=words(script)).run()
    assert [point.kind for point in status.open_points] == kinds
    assert status.verdict == ("INCONCLUSIVE" if kinds else "PASS")
    assert lab.status() == status


async def test_a_void_attack_is_named_by_its_place(lab):
    await lab.write(attack(min_trials=2), words=words("m n efn m")).run()
    assert (
        lab.status().open_points[0].place
        == "TEST attack, SETTING k, SUBJECT S1, TRIAL 2, ATTEMPT 2, event 13"
    )


@pytest.mark.parametrize(("points", "verdict"), [(19, "FAIL"), (20, "PASS")])
async def test_a_success_beyond_potential_is_only_residual(lab, points, verdict):
    test = attack(settings=[{"id": "k", "attack_potential": points}])
    profile = {"max_attack_potential": "enhanced-basic"}
    status = await lab.write(test, words=words("mmm"), profile=profile).run()
    assert status.verdict == verdict
    assert status.residual_vulnerabilities == ["attack"] * (verdict == "PASS")
    assert ("attacks" in status.not_tested) == (verdict == "PASS")


async def test_attack_potential_from_its_factors(lab):
    factors = {
        "identification": {
            "time": "month",
            "expertise": "several experts",
            "knowledge": "sensitive",
            "access": "moderate",
            "equipment": "bespoke",
        },
        "exploitation": {
            "time": "Two-Weeks",
            "expertise": "expert",
            "access": "difficult",
            "characteristic": "non-cooperative",
            "equipment": "specialised",
        },
    }
    test = attack(settings=[{"id": "k", "attack_potential": factors}])
    status = await lab.write(test, words=words("mnm")).run()
    assert status.tests[0].settings[0].attack_potential == (4 + 8 + 4 + 2 + 4) + (4 + 8 + 8 + 2 + 4)


@pytest.mark.parametrize(("level", "verdict"), [("basic", "PASS"), ("substantial", "INCONCLUSIVE")])
async def test_what_was_not_tested_matters_above_basic(lab, level, verdict):
    status = await lab.write(non_mated(), words="non_match", level=level).run()
    assert (status.verdict, status.not_tested) == (verdict, ["false_rejects", "attacks"])
