"""What `biorig init` writes runs unattended to an authorised report.

One profile of each bench runs, with few TRIALs. `WHOLE_PROFILES=1` runs all as they are written.
"""

import os
import shutil
import tomllib

import pytest
import tomli_w

from biorig.files.evaluation import read_profile
from biorig.lab.setup.check import check
from biorig.lab.setup.templates import file_of, init, profiles
from biorig.server import demo
from biorig.server.benches.config import Config
from biorig.server.profiles import obstacle
from tests.support.lab import EVALUATOR, open_lab

WHOLE = bool(os.environ.get("WHOLE_PROFILES"))
BUNDLED = [each.id for each in profiles()]
EACH_BENCH = [
    "android-class-3",
    "cen-face-substantial",
    "face-and-finger",
    "fido-biolevel-1",
    "pad-level-1",
    "pad-level-2-full-system",
    "remote-identity",
]


def shrink(file):
    """Leaves each TEST two SUBJECTs, with one TRIAL in each of two SETTINGs at most."""
    profile = tomllib.loads(file.read_text("utf-8"))
    for test in [*profile["test"], *profile.get("technology_test", ())]:
        size = 2 if "settings" in test else 30
        test |= {"MIN_SUBJECTS": size, "min_people": size, "MIN_TRIALS": 1}
        if len(test.get("settings", ())) > 2:
            test["MIN_SETTINGS"] = 2
        for criterion in test.get("criteria", ()):
            criterion.pop("confidence", None)
            criterion.pop("method", None)
    file.write_text(tomli_w.dumps(profile), "utf-8")


@pytest.mark.parametrize("name", BUNDLED if WHOLE else EACH_BENCH)
async def test_they_run_to_a_pass_that_is_simulated(lab, name, lacking, monkeypatch):
    if name.startswith("android") and not shutil.which("adb"):
        lacking("adb")
    monkeypatch.setenv("HOME", str(lab.folder))  # for adb's key
    file, profile, lab_file, *_ = init(lab.folder, name)
    if not WHOLE:
        shrink(profile)
    status = await lab.run()
    assert (status.state, status.verdict, status.simulated) == ("finished", "PASS", True)
    assert status.not_tested == ["false_accepts"] * name.endswith("full-system")
    if WHOLE or name == "fido-biolevel-1":
        issue = open_lab(lab.store)[file].authorise(EVALUATOR, lab_file=lab_file)
        assert issue.number == 1


@pytest.mark.parametrize("name", BUNDLED)
def test_the_crew_meets_the_quotas(name, tmp_path):
    assert not [each for each in check(init(tmp_path, name)[0]).cautions if "quota" in each]


def test_the_demo_server_can_start_each():
    config = Config(demo.CONFIG)
    assert [name for name in BUNDLED if obstacle(config, read_profile(file_of(name)))] == []


def test_made_up_details_come_with_ids_that_say_so(tmp_path):
    header, *rows = init(tmp_path, "fido-biolevel-1")[-1].read_text().split()
    assert header == "id,age,gender,skin_tone"
    assert all(row.startswith("made-up-") for row in rows)


def test_a_labs_own_letterhead_is_kept(tmp_path):
    (own := tmp_path / "lab.toml").write_text('name = "Ours"')
    assert own not in init(tmp_path)
    assert own.read_text() == 'name = "Ours"'
