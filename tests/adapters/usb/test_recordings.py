"""Our code against what we did not write: real readers' recordings, libfprint, and NBIS."""

import io
import json
import os
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from biorig_simulators.pictures import LIGHT
from tests.adapters.usb.benches import cue, outcomes
from tests.support.lab import BIORIG, mated, non_mated

HERE = Path(__file__).parent
# Of FVC2002: which fingers, and how many prints of each are compared with the first.
FINGERS, PROBES = (range(101, 111), 7) if os.environ.get("WHOLE_SETS") else ((101, 103), 2)
FIND = """
import dataclasses, json
from biorig_adapters.finders import UsbFinder
from biorig.plugin import Options
print(json.dumps([dataclasses.astuple(found) for found in UsbFinder(Options()).find()]))
"""


def pixels(file):
    return np.array(Image.open(file).convert("L"))


def test_the_recorded_synaptics_sensor(umockdev):
    seen = json.loads(umockdev(["synaptics"], sys.executable, HERE / "replay_synaptics.py"))
    assert seen == {
        "version": ["10.1.0 build 3273255", "41", "7d7f780c6212"],
        "progress": [12, 25, 37, 50, 62, 62, 75, 87, 100],
        "stored": True,
        "matched": [True, 61.8],
        "deleted": True,
    }


def test_the_recorded_upek_sensor_gives_its_picture(umockdev, shared, tmp_path):
    umockdev(["upektc_img-tcs1s"], BIORIG, "capture", "upek", "--out", tmp_path / "x.png")
    expected = pixels(shared / "data/usb/upektc_img-tcs1s/capture.png")
    assert np.array_equal(pixels(tmp_path / "x.png"), expected)


def test_the_recorded_elan_reader(umockdev, libfprint):
    seen = json.loads(umockdev(["elanmoc"], sys.executable, HERE / "replay_elan.py"))
    assert seen == {
        "reader": ["elanmoc", "Elan MOC Sensors", "0", 9, False],
        "touches": 11,
        "holds": True,
        "matches": [True, True],
        "deleted": True,
    }


def test_libfprint_is_shown_only_the_chosen_one_of_two_readers(umockdev, libfprint, tmp_path):
    readers = ["upektc_img-tcs1s", "synaptics"]
    capture = BIORIG, "capture", "libfprint", "--out", tmp_path / "x.png"
    assert "more than one reader" in umockdev(readers, *capture, replay=False, status=4)
    show = "from biorig_adapters.libfprint.connection import *\n"
    show += "print(*set(environment('3-2').values()))"
    assert umockdev(readers, sys.executable, "-c", show, replay=False) == "upektc_img\n"


def test_the_finder_lists_readers_that_would_answer_nothing(umockdev, libfprint):
    found = umockdev(["synaptics", "upektc_img-tcs1s"], sys.executable, "-c", FIND, replay=False)
    assert json.loads(found) == [
        ["1-9", "Synaptics match-on-chip sensor (06cb:00bd)", ["synaptics", "libfprint"], None],
        ["3-2", "UPEK TouchChip image sensor (147e:2016)", ["upek", "libfprint"], None],
    ]


async def test_upek_with_nbis_decides_as_nbis_does_alone(lab, shared):
    import nbis

    folder = shared / "data/images/fvc2002-setB"
    simulator = {"images": str(folder), "width": 297, "height": 561}
    matcher = {"kind": "nbis", "quality": False}
    size = {"min_subjects": len(FINGERS), "min_trials": PROBES}
    crew = "\n".join(["id", *map(str, FINGERS)])
    bench = {"adapter": "upek", "simulator": simulator, "matcher": matcher}
    await lab.write(mated(**size), non_mated(**size), crew=crew, bench=bench).run()

    settings = nbis.NbisExtractorSettings(
        min_quality=0.0, get_center=False, check_fingerprint=False, compute_nfiq2=False, ppi=500
    )
    extractor, minutiae = nbis.new_nbis_extractor(settings), {}
    for name in (f"{finger}_{number}" for finger in FINGERS for number in range(1, PROBES + 2)):
        on_the_sensor = np.pad(pixels(folder / f"{name}.png"), (0, 1), constant_values=LIGHT)
        Image.fromarray(on_the_sensor).save(file := io.BytesIO(), "PNG")
        template = extractor.extract_minutiae(file.getvalue()).to_iso_19794_2_2005()
        minutiae[name] = extractor.load_iso_19794_2_2005(template)

    trials = lab.attempts("trial")
    assert len(trials) == 2 * len(FINGERS) * PROBES
    print(Counter((made.test, str(made.outcome)) for made in trials))
    for made in trials:
        probe = minutiae[f"{made.subject}_{made.trial + 1}"]
        score = probe.compare(minutiae[f"{made.claim or made.subject}_1"])
        assert (made.score, made.outcome) == (score, "MATCH" if score >= 40 else "NON_MATCH")
    assert set(outcomes(lab)) == {"MATCH", "NON_MATCH"}


async def test_libfprints_own_matcher_tells_real_fingers_apart(lab, shared, libfprint):
    simulator = {"images": str(shared / "data/images/fvc2002-setB"), "width": 296, "height": 400}
    bench = {"adapter": "libfprint", "simulator": simulator}
    tests = mated(min_subjects=2), non_mated(min_subjects=2)
    profile = {"keep_samples": True}
    await lab.write(*tests, crew="id\n101\n103", bench=bench, profile=profile).run()
    assert outcomes(lab) == ["MATCH", "MATCH", "NON_MATCH", "NON_MATCH"]
    assert len(lab.sql("SELECT * FROM samples WHERE kind = 'sample'")) == 4


async def test_a_picture_comes_through_libfprint_unchanged(shared, libfprint, tmp_path):
    from biorig.lab.devices import capture
    from biorig_simulators.libfprint import LibfprintSimulator

    folder = shared / "data/images/fvc2002-setB"
    simulator = LibfprintSimulator(LibfprintSimulator.schema(images=folder, width=296, height=560))
    simulator.start(None)
    identity = await capture(
        "libfprint",
        tmp_path / "x.png",
        [f"device={simulator.address}"],
        on_ready=lambda: simulator.present(cue("101")),
    )
    simulator.stop()
    assert identity.simulated
    assert np.array_equal(pixels(tmp_path / "x.png"), pixels(folder / "101_2.png"))
