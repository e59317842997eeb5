"""The camera driver, through OpenCV itself, against the MJPEG simulator."""

import asyncio
import os
import signal
import socket
from contextlib import aclosing, asynccontextmanager

import cv2
import numpy as np
import pytest

from biorig.errors import BadInput, CannotWork
from biorig.lab import devices
from biorig.lab.setup.check import check
from biorig.plugin import BenchFault, Sample, Trace
from biorig.store import claims
from biorig.testing import CHECKS, Rig
from biorig_adapters.camera import CameraAdapter, CameraImager, CameraImagerOptions, CameraOptions
from biorig_simulators import camera as camera_simulator
from biorig_simulators.camera import jpeg, stream
from biorig_simulators.pictures import blank, read_pattern
from biorig_simulators.population import SimulatedSample, digest
from tests.adapters.imaging.benches import camera, cue, stored
from tests.support.lab import ROOT, attack, mated, open_lab
from tests.support.soak import soak


@asynccontextmanager
async def opened(source, settle_s=0, **options):
    imager = CameraImager(CameraImagerOptions(source=source, settle_s=settle_s, **options), Trace())
    try:
        imager.identity = await imager.open()
        yield imager
    finally:
        await imager.close()


def shows(picture, subject):
    return SimulatedSample.unpack(read_pattern(picture).sample).source == digest(subject)


@pytest.fixture
def silent():
    """Takes connections, and says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server, f"http://lab:hunter2@127.0.0.1:{server.getsockname()[1]}/video"


@pytest.mark.parametrize("check", CHECKS)
def test_contract(check, tmp_path):
    options = camera()
    simulator = options.pop("simulator")
    absent = {"source": str(tmp_path / "none.avi")}
    check(Rig(options.pop("adapter"), options, simulator, absent=absent, settle_s=0.05))


async def test_the_example(tmp_path):
    status = await open_lab(tmp_path).run(ROOT / "examples/camera/evaluation.toml")
    assert (status.verdict, status.simulated) == ("PASS", True)


@pytest.mark.soak
async def test_soak(tmp_path):
    kinds = "noise", "cut", "half", "stall", "unplug", "stale", "freeze"
    faults = dict.fromkeys(kinds, 0.08) | {"delay_s": 0.4}
    rates = {"fta": 0.1, "fnmr": 0.2, "fmr": 0.2}
    await soak(
        tmp_path,
        camera(faults=faults, simulator=rates, stall_s=0.2),
        voids_per_trial=0.55,
        everyday=3,
    )


@pytest.mark.parametrize("faults", [{}, {"stale": 1}])
async def test_a_picture_is_of_who_presents_now(serving, faults):
    simulator = serving(faults=faults)
    async with opened(simulator.address) as imager:
        assert imager.identity.simulated
        for subject in "ABC":
            simulator.present(cue(subject))
            assert shows(await imager.capture(), subject)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("freeze", "frozen"),
        ("half", "damaged frame"),
        ("cut", "damaged frame|stopped"),
        ("noise", "stopped"),
        ("stall", "stopped"),
        ("unplug", "stopped"),
    ],
)
async def test_a_spoilt_stream_is_the_benchs_fault(serving, fault, message):
    simulator = serving(faults={fault: 1, "delay_s": 60})
    async with opened(simulator.address, stall_s=0.5) as imager:
        simulator.present(cue("A"))
        with pytest.raises(BenchFault, match=message):
            await imager.capture()


async def test_a_stream_without_lengths(serving, monkeypatch):
    heading = b"--frame\r\nContent-Type: image/jpeg\r\n\r\n"
    monkeypatch.setattr(camera_simulator, "_part", lambda frame: heading + frame + b"\r\n")
    simulator = serving()
    async with opened(simulator.address) as imager:
        simulator.present(cue("A"))
        assert shows(await imager.capture(), "A")


def begin_streams_with(monkeypatch, frames):
    def late(scene, strike):
        first = list(frames)
        return stream(lambda: first.pop() if first else scene(), strike)

    monkeypatch.setattr(camera_simulator, "stream", late)


async def test_what_a_camera_had_queued_is_passed_over_while_it_settles(serving, monkeypatch):
    simulator = serving()
    earlier = simulator.picture(cue("A"), simulator.population.sample(cue("A"), 1), 320, 240, True)
    begin_streams_with(monkeypatch, [earlier] * 5)
    async with opened(simulator.address, settle_s=0.6) as imager:
        simulator.present(cue("B"))
        assert shows(await imager.capture(), "B")


async def test_no_face_yet_is_no_error(lab, monkeypatch):
    begin_streams_with(monkeypatch, [blank(96, 96, colour=True)] * 10)
    await lab.write(mated(), bench=camera(search_s=20)).run()
    assert [a.outcome for a in lab.attempts()] == ["MATCH", "MATCH"]


async def test_no_face_at_all_is_one_and_only_one_sample_is_compared(lab):
    bench = camera(search_s=0.1, simulator={"species": {"mask": {"fta": 1}}})
    settings = [{"id": "mask"}, {"id": "photo"}]
    await lab.write(attack(settings=settings, max_attempts=1, controls=0), bench=bench).run()
    found = [(a.outcome, a.reason) for a in lab.attempts("trial")]
    assert found == [("ERROR", "no sample found"), ("NON_MATCH", None)]
    traces = b"".join(body for (body,) in lab.sql("SELECT body FROM traces"))
    assert traces.count(b"matcher: score") == 1


async def test_a_time_out_while_the_camera_stalls_is_void(lab):
    bench = camera(faults={"stall": 1, "delay_s": 60}, timeout_s=0.2, stall_s=0.4)
    await lab.write(mated(), bench=bench).run_until(1)
    assert {a.outcome for a in lab.attempts()} == {"VOID"}


async def test_a_streams_password_is_neither_shown_nor_stored(lab, serving):
    simulator = serving()
    simulator.present(cue("S1"))
    source = simulator.address.replace("//", "//lab:hunter2@") + "?key=hunter2"
    bench = camera(source=source, presenter={"kind": "terminal"})
    del bench["simulator"]
    done = lab.write(mated(), bench=bench).cli("run", lab.file, keys="\n" * 9)
    assert (lab.status().state, lab.status().simulated) == ("finished", True)
    assert "hunter2" not in done.stdout + done.stderr
    assert b"hunter2" not in stored(lab)
    assert b"127.0.0.1" not in stored(lab)


async def test_the_simulated_matcher_marks_a_real_cameras_bench(serving, monkeypatch):
    monkeypatch.setattr(camera_simulator, "PATH", "/video")
    address = serving().address
    async with opened(address) as imager:
        assert not imager.identity.simulated
    adapter = CameraAdapter(CameraOptions(source=address, matcher={"kind": "simulated"}), None)
    try:
        assert (await adapter.open()).simulated
    finally:
        await adapter.close()


async def test_a_silent_camera_holds_up_no_other(serving, silent):
    server, url = silent
    stuck = asyncio.create_task(opened(url, stall_s=120).__aenter__())
    connection, _ = await asyncio.to_thread(server.accept)
    with connection:
        async with asyncio.timeout(60), opened(serving().address):
            assert not stuck.done()
    with pytest.raises(BenchFault, match="did not open"):
        await stuck


async def test_a_recording_is_simulated_and_plays_from_its_start(tmp_path):
    file = str(tmp_path / "a: 100%.avi")
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"FFV1"), 5, (32, 32))
    for shade in 10, 10, 30:
        writer.write(np.full((32, 32, 3), shade, np.uint8))
    writer.release()
    (tmp_path / "a.avi").rename(file)
    async with opened(file) as imager, aclosing(imager.pictures(0)) as pictures:
        frames = [cv2.imdecode(np.frombuffer(p.data, np.uint8), 0)[0, 0] async for p in pictures]
        assert (frames, imager.identity.simulated) == ([10, 10, 30], True)
    with pytest.raises(BenchFault, match="gives 32x32 pixels, not 64x48"):
        await opened(file, resolution=(64, 48)).__aenter__()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": True}, "source: should be a camera's number"),
        ({"source": 200}, "99 at most"),
        ({"source": "ftp://lab:hunter2@camera.invalid/"}, "begins with one of"),
        ({"source": "rtsp://lab:hunter2/x@camera.invalid/"}, "%2F"),
        ({"source": 0, "timeout_s": 6}, "raise timeout_s"),
    ],
)
def test_wrong_options(lab, options, message):
    lab.write(mated(), bench={"adapter": "camera", "matcher": {"kind": "dlib"}} | options)
    with pytest.raises(BadInput, match=message) as refusal:
        check(lab.file)
    assert "hunter2" not in str(refusal.value)


def test_capture_writes_a_picture(lab, serving):
    simulator = serving()
    simulator.present(cue("A"))
    options = "--set", f"source={simulator.address}", "--set", "settle_s=0"
    done = lab.cli("capture", "camera", "--out", "new/a.png", *options)
    assert (done.returncode, os.listdir(lab.folder / "new")) == (0, ["a.png"])  # noqa: PTH208
    assert "SIMULATED" in done.stderr
    assert shows(Sample((lab.folder / "new/a.png").read_bytes(), "image/png"), "A")


def test_capture_gives_way_to_ctrl_c(lab, silent):
    server, url = silent
    options = "--set", f"source={url}", "--set", "stall_s=600"
    with lab.start("capture", "camera", "--out", "a.png", *options) as command, server.accept()[0]:
        command.send_signal(signal.SIGINT)
        assert command.wait(10) == 4
        assert command.stderr.read() == b"biorig: no picture was taken: Ctrl-C\n"
    assert not (lab.folder / "a.png").exists()


async def test_capture_keeps_a_still_exactly(tmp_path):
    pixels = np.random.default_rng(1).integers(0, 256, (31, 45, 3), np.uint8)
    cv2.imwrite(str(tmp_path / "in.png"), pixels)
    await devices.capture("camera", tmp_path / "out.png", [f"source={tmp_path}/in.png"])
    assert np.array_equal(cv2.imread(str(tmp_path / "out.png")), pixels)


async def test_half_a_jpeg_file_is_no_picture(tmp_path):
    file, whole = tmp_path / "in.jpg", jpeg(blank(320, 240, colour=True), 0)
    file.write_bytes(whole)
    await devices.capture("camera", tmp_path / "out.png", [f"source={file}"])
    file.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(BenchFault, match="damaged frame"):
        await devices.capture("camera", tmp_path / "out.png", [f"source={file}"])


async def test_capture_refusals(tmp_path, serving):
    out, source = tmp_path / "a.png", f"source={(address := serving().address)}"
    for arguments, message in [
        (("camra", out, [source]), "did you mean camera"),
        (("camera", tmp_path / "a.jpg", [source]), r"ends in \.png"),
        (("camera", out, []), "source: is required"),
        (("camera", out, [address]), "write KEY=VALUE"),
        (("camera", out, [source, source]), "given twice"),
    ]:
        with pytest.raises(BadInput, match=message):
            await devices.capture(*arguments)
    with pytest.raises(CannotWork, match=r"no picture came in 0\.1 s"):
        await devices.capture("camera", out, [source, "settle_s=60"], timeout_s=0.1)
    device = CameraImager(CameraImagerOptions(source=address.replace("//", "//a:b@")), None).device
    with claims.claim(claims.device_lock(device), "it"), pytest.raises(CannotWork, match="busy"):
        await devices.capture("camera", out, [source])
    assert not out.exists()
