"""A changed copy of a bundled profile never goes by the bundled name."""

import tomllib

import pytest

from biorig.errors import BadInput
from biorig.files import evaluation
from biorig.files.evaluation import bundled_profiles, read_profile
from tests.support.lab import attack, mated

NAME = "Fingerprint door lock (example)"
COPY = f"Changed copy of {NAME}"
TEXT = bundled_profiles()["fingerprint-example"].read_text("utf-8")
LOOSER = TEXT.replace("at_most = 0.01", "at_most = 0.5")


def name_of(tmp_path, text):
    (file := tmp_path / "profile.toml").write_text(text, "utf-8")
    return read_profile(file).name


@pytest.mark.parametrize("key", bundled_profiles())
def test_an_unchanged_copy_keeps_the_name_whatever_its_comments(tmp_path, key):
    text = bundled_profiles()[key].read_text("utf-8")
    assert name_of(tmp_path, f"# Ours\n{text}") == tomllib.loads(text)["name"]


@pytest.mark.parametrize(
    "name",
    [
        NAME,
        NAME.upper(),
        "Fingerprint  doorlock(example).",
        "Fingerprint door\N{ZERO WIDTH SPACE} löck (example)",
        "Fingerprint-Example",
        "Modelled on FIDO BioLevel 2+",
    ],
)
def test_a_changed_copy_is_renamed_however_the_name_is_spelt(tmp_path, name):
    assert name_of(tmp_path, LOOSER.replace(NAME, name)) == f"Changed copy of {name}"


def test_a_name_of_the_labs_own_stays(tmp_path):
    assert name_of(tmp_path, LOOSER.replace(NAME, "Our door lock")) == "Our door lock"


async def test_amending_a_bundled_profile_makes_it_a_changed_copy(lab):
    lab.write(profile=(table := tomllib.loads(TEXT)), crew=12, words="match " * 50)
    assert (await lab.run_until(1)).profile == NAME
    lab.write(profile=table | {"test": [*table["test"], attack()]}, crew=12, words="match " * 50)
    assert f"profile > name was {NAME!r} and is now {COPY!r}" in await lab.amend()
    assert (await lab.run_until(1)).profile == COPY


async def test_one_that_began_under_the_bundled_name_still_resumes(lab, monkeypatch):
    lab.write(mated(min_trials=3), profile={"name": NAME}, words="match " * 9)
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(evaluation, "_bundled_names", dict)
        await lab.run_until(1)
    status = await lab.run()
    assert (status.state, status.profile) == ("finished", NAME)
    lab.write(mated(min_trials=2), profile={"name": NAME})
    with pytest.raises(BadInput, match="MIN_TRIALS was 3 and is now 2"):
        await lab.run()
