"""Fusion of features and of samples."""

import cv2
import numpy as np
import pytest

from biorig.plugin import BenchFault, Sample, Undecided
from biorig.plugin.matcher import bundle
from biorig_adapters.matchers.fusing import FeatureFusion, FeatureFusionOptions, side_by_side
from tests.adapters.fused.benches import fused
from tests.support.lab import mated, non_mated, open_lab

UPEK = {"adapter": "upek"}


def png(pixels):
    return Sample.of_pixels(np.asarray(pixels, np.uint8))


def test_each_modality_weighs_the_same_in_the_joined_features():
    matcher = FeatureFusion(FeatureFusionOptions(cells=2))
    rows, columns, faint = (png(p) for p in ([[0, 0], [9, 9]], [[0, 9], [0, 9]], [[5, 6], [5, 6]]))
    pairs = [rows, columns], [rows, faint], [rows, rows], [columns, rows]
    made = [matcher.template(bundle(pair)).data for pair in pairs]
    assert matcher.compare(made[0], made) == pytest.approx([1, 1, 0.5, 0])
    for useless in png([[7, 7], [7, 7]]), Sample(b"", "image/png"), Sample(b"no", "image/png"):
        assert isinstance(matcher.template(bundle([rows, useless])), Undecided)
    with pytest.raises(BenchFault, match="was given one"):
        matcher.template(rows)


def test_side_by_side_changes_no_pixel():
    joined = side_by_side([png([[1], [2]]), png([[[3, 4, 5]]])])
    assert cv2.imdecode(np.frombuffer(joined.data, np.uint8), cv2.IMREAD_COLOR).tolist() == [
        [[1, 1, 1], [3, 4, 5]],
        [[2, 2, 2], [255, 255, 255]],
    ]


async def test_features_of_a_camera_and_a_sensor(lab):
    camera = {"adapter": "camera", "settle_s": 0}
    bench = fused(camera, UPEK, matcher={"kind": "feature-fusion", "threshold": 0.55})
    bench["simulator"]["parts"] = {"finger": {"cannot_enrol": ["S1"]}}
    tests = mated(min_subjects=2, max_test_non_matches=1), non_mated(min_subjects=2)
    status = await lab.write(*tests, bench=bench, profile={"keep_samples": True}).run()
    assert [test.verdict for test in status.tests] == ["PASS", "PASS"]
    found = open_lab(lab.store).multimodal("e")
    assert (found.level, found.mfte["all"].count) == ("feature", 1)
    (kept,) = lab.evaluation.export_pictures(lab.attempts("trial")[0].seq, out=lab.folder / "out")
    assert cv2.imread(kept).shape[1] > 320  # both samples


async def test_samples_of_two_fingers_with_nbis(lab, shared, lacking):
    try:
        import nbis  # noqa: F401
    except ImportError:
        lacking("the nbis extra")
    fingers = {"face": {"S1": 101, "S2": 103}, "finger": {"S1": 102, "S2": 104}}
    for part, owners in fingers.items():
        (lab.folder / part).mkdir()
        for subject, finger in owners.items():
            for n in (1, 2):
                image = shared / f"data/images/fvc2002-setB/{finger}_{n}.png"
                (lab.folder / part / f"{subject}_{n}.png").symlink_to(image)
    camera = {"adapter": "camera", "settle_s": 0}
    inner = {"kind": "nbis", "quality": False}
    bench = fused(camera, camera, matcher={"kind": "sample-fusion", "matcher": inner})
    bench["simulator"] = {"resolution": [400, 400], "parts": {p: {"images": p} for p in fingers}}
    tests = mated(min_subjects=2, max_test_non_matches=1), non_mated(min_subjects=2)
    status = await lab.write(*tests, crew=2, bench=bench).run()
    assert [test.verdict for test in status.tests] == ["PASS", "PASS"], lab.attempts()
    assert open_lab(lab.store).multimodal("e").level == "sample"
