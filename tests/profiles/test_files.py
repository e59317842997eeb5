"""Listing the profiles, starting from one, and the schema for editors."""

import json
import tomllib

import pytest
from jsonschema import Draft202012Validator

from biorig.lab.setup.check import check
from biorig.lab.setup.templates import file_of, init, profiles
from biorig.method.profile.profile import json_schema
from tests.support.lab import ROOT, attack, mated

BUNDLED = {each.id: each for each in profiles()}
USUAL = (
    "Enrol everyone before",
    "Not tested: false accepts.",
    "TEST attacks: no criterion is on apnrr",
)


@pytest.fixture(scope="module")
def schema():
    Draft202012Validator.check_schema(found := json_schema())
    return Draft202012Validator(found)


@pytest.mark.parametrize("name", BUNDLED)
def test_a_profile_is_sound_and_says_what_it_is(name, schema, tmp_path):
    text, bundled = file_of(name).read_text("utf-8"), BUNDLED[name]
    schema.validate(tomllib.loads(text))
    for caution in check(file_of(name)).cautions:  # no limit or bound is out of reach
        assert caution.startswith(USUAL) or "error rates differ widely" in caution
    assert " not " in bundled.description
    assert f"`{name}`" in (ROOT / "docs/profiles.md").read_text("utf-8")

    file, *_ = init(tmp_path / "lab", name.upper())
    plan = check(file)
    assert (plan.profile, plan.level, plan.simulated) == (bundled.name, bundled.level, True)


def test_the_starting_crew_has_a_reserve_for_each_fte_that_may_pass(tmp_path):
    *_, crew = init(tmp_path, "cen-face-basic")
    assert len(crew.read_text().split()) == 1 + 35 + 3  # 3 of 38 is within 10%, and 4 of 39 is not


def profile(*tests):
    return {"name": "P", "modality": "face", "test": list(tests)}


def test_the_schema_takes_what_people_write(schema):
    for file in ROOT.glob("examples/*/profile.toml"):
        schema.validate(tomllib.loads(file.read_text("utf-8")))
    shouted = {key.upper(): value for key, value in attack(attack="Impostor").items()}
    schema.validate(profile(mated(), shouted) | {"max_attack_potential": "Enhanced basic"})
    for method in ("cautious", "ISO", "fido", "exact", "person"):
        criterion = {"metric": "frr", "at_most": 0.1, "confidence": 0.8, "method": method}
        schema.validate(profile(mated(criteria=[criterion])))
    offered = schema.schema["$defs"]["PerformanceTest"]["properties"]
    assert {"MAX_ATTEMPTS", "min_people"} <= offered.keys()


@pytest.mark.parametrize(
    "test",
    [
        mated(MAX_ATTEMPT=3),
        mated(max_attempts=None),
        mated(max_attempts=None, MAX_ATTEMPTS=0),
        mated(MAX_TEST_MATCHES=1),
        mated(criteria=[{"metric": "frrr", "at_most": 0.1}]),
        mated(criteria=[{"metric": "frr", "at_most": 7}]),
    ],
)
def test_the_schema_marks_mistakes(schema, test):
    assert not schema.is_valid(profile(test))


def test_the_command(lab):
    listed = json.loads(lab.cli("profiles", "--json").stdout)
    assert [each["id"] for each in listed] == list(BUNDLED)
    assert lab.cli("profiles", "android-class-3").stdout == file_of("android-class-3").read_text()
    wrong = lab.cli("init", "--profile", "fido-biolevel2")
    assert (wrong.returncode, "did you mean fido-biolevel-2?" in wrong.stderr) == (2, True)
