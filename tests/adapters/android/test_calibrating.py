"""`biorig calibrate`, which works for any adapter."""

import json

import pytest
from typer.testing import CliRunner

from biorig.cli.main import app as cli
from tests.adapters.android.bench import LOG, app, phone
from tests.support.lab import ef01, mated, open_lab


def calibrated(lab, *options):
    return CliRunner().invoke(
        cli, ["calibrate", str(lab.file), "--store", str(lab.store), *options]
    )


def outcomes(found):
    return [(reading.step, reading.outcome) for reading in found.readings]


def test_a_phone_shows_what_was_read_and_nothing_is_left(lab, adb):
    ran = calibrated(lab.write(mated(), bench=phone()))
    assert ran.exit_code == 0, ran.stderr
    for words in ("SIMULATED", "genuine: MATCH\n", "impostor: NON_MATCH\n", "ms  log: reject"):
        assert words in ran.stdout
    assert not list(lab.store.iterdir())


async def test_swapped_patterns_fail(lab, adb):
    swapped = LOG | {"accept": LOG["reject"], "reject": LOG["accept"]}
    found = await open_lab(lab.store).calibrate(lab.write(mated(), bench=app(log=swapped)).file)
    assert (found.passed, outcomes(found)[1]) == (False, ("genuine", "NON_MATCH"))


@pytest.mark.parametrize(
    ("words", "status"), [("error match non_match", 0), ("match match", 1), ("match", 3)]
)
def test_the_exit_status(lab, words, status):
    ran = calibrated(lab.write(mated(), words=words), "--json")
    assert (ran.exit_code, json.loads(ran.stdout)["passed"]) == (status, status == 0)


async def test_it_leaves_an_evaluation_alone_and_enrols_only_with_consent(lab):
    crew = "id,consent\nA,no\nB,yes"
    lab.write(mated(min_trials=3), crew=crew, bench=ef01(simulator={"cannot_enrol": ["A"]}))
    await lab.run_until(2)
    before = lab.events()
    found = await open_lab(lab.store).calibrate(lab.file)
    assert outcomes(found) == [
        ("enrolment", "MATCH"),
        ("genuine", "MATCH"),
        ("impostor", "NON_MATCH"),
    ]
    assert lab.events() == before


def test_an_enrolment_that_was_left_behind_is_removed_first(lab):
    lab.write(mated(), bench={"adapter": "manual"})
    cut_short = lab.cli("calibrate", lab.file, keys="\ny\n")
    assert (cut_short.returncode, "still on the TOE" in cut_short.stdout) == (4, True)
    again = lab.cli("calibrate", lab.file, keys="y\n\ny\n\nm\n\nn\ny\n")
    assert again.returncode == 0, again.stderr
    assert again.stderr.count("Delete the enrolment") == 2
