"""An imaging bench with a detector of attacks, alone or beside a matcher."""

import cv2
import numpy as np
import pytest

from biorig.errors import BadInput, CannotWork
from biorig.lab.setup.check import check
from biorig.plugin import BenchFault, Sample
from biorig.testing import CHECKS, Rig
from biorig_adapters.camera import CameraOptions
from biorig_adapters.clips import Encoder
from biorig_drivers import camera_feed
from biorig_simulators.pictures import blank
from tests.adapters.imaging.benches import camera, cue
from tests.adapters.imaging.test_camera import begin_streams_with, opened
from tests.support.lab import attack, mated

SIMULATED = {"kind": "simulated", "threshold": 50}


def liveness(**options):
    bench = camera(**{"detector": SIMULATED} | options)
    del bench["matcher"]
    return bench


def live(**keys):
    keys = {"max_test_non_matches": None, "criteria": [{"metric": "bpcer", "at_most": 0}]} | keys
    return mated(id="live", presentation="bona_fide", **keys)


def spoofs(*species, **keys):
    keys = {"max_test_matches": None, "criteria": [{"metric": "apcer", "at_most": 0}]} | keys
    settings = [{"id": each} for each in species]
    return attack(attack="presentation_attack", settings=settings, controls=0, **keys)


def function(lab, body, **keys):
    (lab.folder / "vendor.py").write_text(f"calls = []\ndef live(path):\n    {body}\n")
    return {"kind": "python", "function": "vendor.py:live", "threshold": 0.5} | keys


def frames_in(sample, folder):
    (file := folder / "clip.webm").write_bytes(sample.data)
    video = cv2.VideoCapture(str(file))
    return sum(iter(video.grab, False)), video.get(cv2.CAP_PROP_FPS)


@pytest.mark.parametrize("check", CHECKS)
def test_contract(check, tmp_path):
    options = liveness()
    simulator = options.pop("simulator")
    absent = {"source": str(tmp_path / "none.avi")}
    check(Rig(options.pop("adapter"), options, simulator, absent=absent, settle_s=0.05))


async def test_any_imager_detects_with_nobody_enrolled(lab, plugins):
    species = {"mask": {"accept": 1}, "dark": {"fta": 1}}
    simulator = {"fta": 0, "fnmr": 0, "species": species}
    bench = {"adapter": "scanner", "detector": SIMULATED, "simulator": simulator}
    status = await lab.write(live(), spoofs("print", "dark", "mask"), bench=bench).run()
    found = [(a.setting, a.outcome, a.score and a.score >= 50) for a in lab.attempts()]
    assert list(dict.fromkeys(found)) == [
        ("k", "MATCH", True),
        ("print", "NON_MATCH", False),
        ("dark", "ERROR", None),
        ("mask", "MATCH", True),
    ]
    assert (status.verdict, status.simulated) == ("FAIL", True)


async def test_the_first_score_decides_in_the_labs_direction(lab):
    body = "calls.append(1); return [None, None, 0.7, 0.1][len(calls) - 1]"
    bench = liveness(detector=function(lab, body, higher="attack"), search_s=20)
    await lab.write(live(max_attempts=1), bench=bench).run()
    assert [(a.outcome, a.score) for a in lab.attempts()] == [("NON_MATCH", 0.7)]
    assert '"score": "higher for an attack"' in str(lab.events()).replace("'", '"')


async def test_a_broken_detector_stops_the_run_and_one_that_works_is_charged(lab):
    bench = liveness(detector=function(lab, "return 1 / 0"))
    status = await lab.write(live(max_attempts=1, min_trials=3), bench=bench).run()
    assert status.state == "paused"
    assert "raised ZeroDivisionError, and has given no score yet" in status.state_reason
    assert {a.outcome for a in lab.attempts()} == {"VOID"}
    await lab.run_until(1)  # a breakdown that comes back after the pause is the TOE's
    assert lab.attempts()[-1].outcome == "ERROR"


async def test_a_breakdown_after_a_score_is_a_non_response(lab):
    bench = liveness(detector=function(lab, "calls.append(1); return [1, True, 1][len(calls) - 1]"))
    await lab.write(live(max_attempts=1, min_trials=3), bench=bench).run()
    assert [(a.outcome, a.reason) for a in lab.attempts()][1:] == [
        ("ERROR", "the detector gave bool, which is no score"),
        ("MATCH", None),
    ]


async def test_a_full_system_accepts_only_a_match_that_is_bona_fide(lab, monkeypatch):
    begin_streams_with(monkeypatch, [blank(96, 96, colour=True)] * 4)  # not for the detector
    scores = "[0, 1, 1, 0, 1]"  # an enrolment twice, a mated TRIAL, and two attacks
    detector = function(lab, f"calls.append(1); return {scores}[len(calls) - 1]")
    bench = camera(detector=detector, search_s=20, simulator={"species": {"mask": {"accept": 1}}})
    settings = [{"id": "mask"}, {"id": "photo"}]
    await lab.write(
        mated(), attack(settings=settings, max_attempts=1, controls=0), bench=bench
    ).run()
    assert [(a.outcome, a.attack_detected, a.score and a.score >= 50) for a in lab.attempts()] == [
        ("ERROR", False, None),
        ("MATCH", False, None),
        ("MATCH", False, True),
        ("NON_MATCH", True, True),
        ("NON_MATCH", False, False),
    ]


async def test_a_clip_is_the_sample_and_the_matcher_gets_its_frames(lab):
    bench = camera(detector=SIMULATED, clip_s=0.1)
    await lab.write(mated(), bench=bench, profile={"keep_samples": True}).run()
    assert [a.outcome for a in lab.attempts()] == ["MATCH", "MATCH"]
    with lab.loaded() as loaded:
        kept = [Sample.unpacked(data) for _, data in loaded.journal.unsealed(kind="sample")]
    assert [each.media_type for each in kept] == ["video/webm"] * 2
    for frames, fps in (frames_in(each, lab.folder) for each in kept):
        assert frames / fps >= 0.1


async def test_an_encoder_that_fails_shows_before_anybody_presents(lab, monkeypatch):
    def fail(*_):
        raise BenchFault("OpenCV cannot write a WebM clip")

    monkeypatch.setattr(Encoder, "video", fail)
    with pytest.raises(CannotWork, match="cannot write a WebM clip"):
        await lab.write(live(), bench=liveness(clip_s=0.1, reopen_s=0.01)).run()


async def test_a_clip_of_a_recording_keeps_its_rate(tmp_path, monkeypatch):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"FFV1"), 8, (32, 32))
    for shade in range(12):
        writer.write(np.full((32, 32, 3), shade, np.uint8))
    writer.release()
    async with opened(str(tmp_path / "a.avi")) as imager:
        assert frames_in((await imager.record(0, 1)).video, tmp_path) == (9, 8)
        assert frames_in((await imager.record(0, 30)).video, tmp_path) == (12, 8)
        monkeypatch.setattr(camera_feed, "MAX_CLIP_BYTES", 10_000)
        with pytest.raises(BenchFault, match="lower clip_s or resolution"):
            await imager.record(0, 1)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("stall", "paused for over"), ("half", "damaged frame"), ("unplug", "stopped")],
)
async def test_a_fault_in_the_midst_of_a_clip_is_the_benchs(serving, monkeypatch, fault, message):
    monkeypatch.setattr("biorig_simulators.camera.STRUCK", 40)
    monkeypatch.setattr(camera_feed, "MAX_GAP_S", 0.4 if fault == "stall" else 60)
    simulator = serving(faults={fault: 1, "delay_s": 0.6}, resolution=(96, 96))
    async with opened(simulator.address) as imager:
        simulator.present(cue("A"))
        with pytest.raises(BenchFault, match=message):
            await imager.record(0, 20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "matcher: is required, or else a detector"),
        ({"detector": {"kind": "simulated"}}, "detector: has no threshold"),
        ({"matcher": {"kind": "simulated"}, "clip_s": 2}, "clip_s is for a detector"),
        ({"detector": SIMULATED, "clip_s": 29}, "settle_s and clip_s take 30 s"),
        ({"detector": SIMULATED, "clip_s": 31, "timeout_s": 60}, "clip_s"),
    ],
)
def test_wrong_options(lab, options, message):
    lab.write(live(), bench={"adapter": "camera", "source": 0} | options)
    with pytest.raises(BadInput, match=message):
        check(lab.file)


def test_a_bench_with_a_matcher_alone_freezes_as_it_always_has():
    frozen = CameraOptions(source=0, matcher={"kind": "simulated"}).frozen()
    assert frozen.keys() == {"timeout_s", "resolution", "settle_s", "search_s", "matcher"}
