"""Bad input gets one message, with the place and the cure."""

import re

import pytest

from biorig.errors import BadInput
from biorig.lab.setup.check import check
from tests.support.lab import attack, ef01, mated, non_mated

RATED = {"profile": {"max_attack_potential": "basic"}}
STRADDLING = [{"id": "a", "attack_potential": 9}, {"id": "b", "attack_potential": 10}]


@pytest.mark.parametrize(
    ("test", "files", "told"),
    [
        (
            mated(MAX_ATEMPTS=3),
            {},
            "test 'mated': unknown key 'MAX_ATEMPTS'; did you mean MAX_ATTEMPTS?",
        ),
        (mated(MAX_ATTEMPTS=4), {}, "MAX_ATTEMPTS is given twice"),
        (mated(settings=[{"id": "k", "instruction": ""}]), {}, "did you mean instructions?"),
        (mated(min_trials=None), {}, "test 'mated' > MIN_TRIALS: is required"),
        (mated(max_attempts=0), {}, "MAX_ATTEMPTS: should be greater than or equal to 1"),
        (mated(max_attempts=True), {}, "must be a number"),
        (mated(max_attempts=2.5), {}, "should be a valid integer"),
        (mated(min_trials=10**12), {}, "less than or equal to 10000000"),
        (mated(phase=1), {}, "needs phase = 2"),
        (mated(phase=None), {}, "needs phase = 2"),
        (mated(id="a\x1b[2J"), {}, "without control characters"),
        (mated(settings=[]), {}, "settings: should not be empty"),
        (mated(settings="dry"), {}, "settings: should be a list"),
        (mated(settings=[{"id": "k"}, {"id": "k"}]), {}, "two SETTINGs have the id 'k'"),
        (mated(min_settings=2), {}, "MIN_SETTINGS is 2, but settings lists 1"),
        (mated(max_test_matches=1), {}, "MAX_TEST_MATCHES belongs to Phase 3"),
        (attack(max_test_errors=1), {}, "MAX_TEST_ERRORS belongs to Phase 2"),
        (mated(max_subject_non_matches=1), {}, "without MAX_SUBJECTS_FAIL"),
        (mated(max_subjects_fail=1), {}, "without MAX_SUBJECT_NON_MATCHES"),
        (mated(max_subject_errors=1), {}, "without MAX_TEST_ERRORS"),
        (attack(max_subjects_pass=1), {}, "without MAX_SUBJECT_MATCHES"),
        (mated(max_test_non_matches=None), {}, "nothing could decide this TEST"),
        (attack(max_test_matches=None), {}, "nothing could decide this TEST"),
        (mated(criteria=[{"metric": "far", "at_most": 0}]), {}, "mated TRIALs cannot measure far"),
        (mated(criteria=[{"metric": "frr", "at_most": 7}]), {}, "less than or equal to 1"),
        (mated(criteria=[{"metric": "frr", "at_most": 0, "method": "fido"}]), {}, "a confidence"),
        (non_mated(criteria=[]), {}, "needs a criterion on far or fmr"),
        (non_mated(max_test_non_matches=1), {}, "remove MAX_TEST_NON_MATCHES"),
        (non_mated(error_is_non_match=True), {}, "remove error_is_non_match"),
        (attack(attack="concealer"), {}, "must set error_evades"),
        (attack(error_evades=True), {}, "error_evades is for"),
        (
            attack(attack="concealer", error_evades=True, retry_non_match=True),
            {},
            "remove retry_non_match",
        ),
        (attack(settings=STRADDLING), RATED, "split it in two"),
        (attack(), RATED | {"level": "high"}, "give SETTING 'k' an attack_potential"),
        (attack(settings=STRADDLING), {"level": "substantial"}, "a max_attack_potential"),
        (
            attack(criteria=[{"metric": "apcer", "at_most": 0}]),
            {"bench": ef01()},
            "no attack detection",
        ),
        (mated(min_subjects=4), {}, "needs MIN_SUBJECTS = 4 and the crew has 3"),
        (mated(), {"crew": "id,evaluator\nE,yes"}, "evaluators may not serve in Phase 2"),
        (non_mated(), {"crew": "id,person\nL,A\nR,A"}, "needs 2 different people"),
        (mated(), {"level": "medium"}, "level: should be 'basic', 'substantial' or 'high'"),
        (mated(), {"toe": {"name": "x", "firmware": 1.10}}, "firmware: should be text in quotes"),
        (mated(), {"profile": {"MAX_ATTEMPTS": 3}}, "move it directly under [[test]]"),
        (mated(criteria=[{"metric": "frr", "at_most": "10%"}]), {}, "write 10% as 0.1"),
        (
            non_mated(),
            {"bench": {"adapter": "manual", "mode": "identifies"}},
            "searches all references",
        ),
        (attack(), {"bench": ef01(simulator={"species": {"K": {}}})}, "did you mean k?"),
        (mated(), {"bench": ef01(simulator={"cannot_enrol": ["s1"]})}, "'s1' is not in the crew"),
        (mated(), {"toe": {}}, "toe: needs a name"),
        (mated(), {"crews": "x"}, "did you mean crew?"),
        (mated(), {"bench": {"port": "x"}}, "bench > adapter: is required"),
        (mated(), {"bench": {"adapter": "ef1"}}, "did you mean ef01?"),
        (mated(), {"bench": {"adapter": "ef01"}}, "bench > port: is required"),
        (mated(), {"bench": ef01(boud=9600)}, "bench: unknown key 'boud'; did you mean baud?"),
        (mated(), {"bench": ef01(faults={"corupt": 1})}, "bench > simulator > faults: unknown key"),
        (mated(), {"bench": {"adapter": "manual", "simulator": {}}}, "no simulator 'manual'"),
        (
            mated(),
            {"bench": {"adapter": "ef01", "port": "x", "presenter": {"kind": "simulated"}}},
            "cannot touch a real device",
        ),
        (
            mated(),
            {"words": "match\nmacth"},
            "outcomes.txt: line 2: unknown word 'macth'; did you mean match?",
        ),
    ],
)
def test_refused(lab, test, files, told):
    with pytest.raises(BadInput, match=re.escape(told)) as refusal:
        check(lab.write(test, **files).file)
    assert str(refusal.value).startswith(str(lab.folder))


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("evaluation.toml", None, "No such file"),
        ("profile.toml", None, "there is no file"),
        ("crew.csv", None, "No such file"),
        ("profile.toml", b'name = "x"\nmodality =', "not valid TOML"),
        ("profile.toml", b"a = " + b"[" * 50_000, "nested far too deeply"),
        ("profile.toml", b"#" * (2 << 20), "limit of 1 MiB"),
        (
            "profile.toml",
            b'name = "x"\nmodality = "y"\ntest = [{ MIN_TRIAL = 1, phase = 2 }]',
            "MIN_TRIALS?",
        ),
        ("crew.csv", "id\nS1".encode("utf-16")[:-1], "not whole text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_command_gives_one_line_and_writes_nothing(lab, name, content, told):
    file = lab.write(mated()).folder / name
    file.unlink()
    if content:
        file.write_bytes(content)
    done = lab.cli("run", lab.file, "--json")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert name in done.stderr
    assert told in done.stderr
    assert not lab.store.exists()


def test_words_and_keys_may_be_in_any_case(lab):
    usual = check(lab.write(non_mated(), level="high").file)
    shouted = {key.upper(): value for key, value in non_mated(presentation="Non-Mated").items()}
    bench = {"Adapter": "Scripted", "OUTCOMES": "outcomes.txt"}
    assert (
        check(lab.write(shouted, level="High", bench=bench, words="NON-MATCH, Error").file) == usual
    )


def test_check_points_out_what_would_waste_a_crew(lab):
    tests = (
        mated(max_subject_non_matches=2, max_subjects_fail=1, max_test_non_matches=1),
        attack(controls=0),
    )
    assert check(lab.write(*tests).file).cautions == [
        "Not tested: false accepts.",
        "TEST mated: MAX_SUBJECT_NON_MATCHES = 2 cannot be reached, "
        "since the plan gives at most 1.",
        "TEST attack: controls are turned off, so a dead sensor looks like a resistant one.",
    ]
