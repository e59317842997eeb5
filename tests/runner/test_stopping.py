"""Pausing, aborting, claims, and what may change between sittings."""

import json
import signal
import time

import pytest

from biorig import Listener, Why
from biorig.errors import BadInput
from tests.support.lab import LabFolder, attack, ef01, mated, open_lab

PATIENT = {"timeout_s": 3600, "device_timeout_s": 3600}


def wait_for_open_intent(lab):
    while lab.events()[-1].get("place", {}).get("role") != "trial":
        time.sleep(0.02)


async def test_running_out_of_words_pauses_without_a_void(lab):
    test = attack(min_trials=2)
    paused = await lab.write(test, words="match non_match").run()
    assert (paused.state, paused.tests[0].void, paused.open_points) == ("paused", 0, [])
    assert (await lab.write(test, words="match non_match non_match match").run()).verdict == "PASS"


async def test_a_result_is_on_disk_before_anyone_is_told(lab):
    stored = []

    def look(record):
        stored.append(lab.events()[record.seq - 1]["outcome"] == record.outcome)

    await lab.write(mated(min_trials=3), words="match error fault match non_match").run(
        listener=Listener(look)
    )
    assert stored == [True] * 6


async def test_a_listener_that_fails_pauses_the_run(lab):
    def broken(_):
        raise BrokenPipeError

    status = await lab.write(mated(min_trials=3), words="match " * 3).run(listener=Listener(broken))
    assert (status.state, status.tests[0].void) == ("paused", 0)
    assert (await lab.run()).tests[0].attempts == 3


async def test_a_finished_evaluation_is_not_run_again(lab):
    first = await lab.write(mated(), words="match match").run()
    assert await lab.run() == first


async def test_abort_in_mid_run_removes_the_references(lab):
    lab.write(mated(min_subjects=2, min_trials=3), bench=ef01())
    status = await lab.run_until(3, lambda control: control.abort("the vendor withdrew"))
    assert (status.state, status.state_reason) == ("aborted", "the vendor withdrew")
    assert (status.verdict, status.enrolment.still_held) == ("INCONCLUSIVE", 0)
    assert not list(lab.store.rglob("*.template"))
    assert await lab.run() == status


async def test_abort_records_who_and_why_even_if_the_profile_has_changed(lab):
    await lab.write(mated(min_trials=2), words="match").run()
    await open_lab(lab.store)[lab.write(mated(min_trials=9)).file].abort(
        Why("wrong profile", by="lead")
    )
    (event,) = (event for event in lab.events() if event["event"] == "aborted")
    assert (event["by"], event["reason"]["cause"]) == ({"name": "lead", "role": "tester"}, "other")
    assert lab.status().state_reason == "wrong profile"


def test_abort_stands_when_the_device_is_gone(lab, wayward):
    lab.write(mated(), bench=wayward(verify="raise raise raise")).cli("run", lab.file)
    done = lab.write(mated(), bench=wayward(open="raise")).cli(
        "abort", lab.file, "--reason", "broken"
    )
    assert (done.returncode, "still on the TOE" in done.stderr) == (4, True)
    assert (lab.status().state, lab.status().enrolment.still_held) == ("aborted", 1)
    again = lab.write(mated(), bench=wayward()).cli("abort", lab.file, "--reason", "broken")
    assert (again.returncode, lab.status().enrolment.still_held) == (0, 0)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"test": {"max_attempts": 4}}, "profile > test 'mated' > MAX_ATTEMPTS was 3 and is now 4"),
        ({"test": {"settings": [{"id": "k"}, {"id": "wet"}]}}, "settings 'wet' was added"),
        ({"level": "high"}, "level was 'basic' and is now 'high'"),
        ({"toe": {"name": "Gate"}}, "toe > name was 'Lock' and is now 'Gate'"),
        ({"crew": 2}, "crew 'S3' was removed"),
        ({"crew": 4}, "crew 'S4' was added"),
        ({"bench": ef01(simulator={"threshold": 10})}, "bench > simulator > threshold was 50"),
        ({"bench": ef01(timeout_s=5)}, "bench > timeout_s was 30"),
        ({"bench": {"adapter": "ef01", "port": "COM9"}}, "bench > simulator was removed"),
    ],
)
async def test_a_changed_definition_is_refused_with_what_changed(lab, change, told):
    await lab.write(mated(min_trials=3), bench=ef01()).run_until(2)
    before, change = lab.events(), {"bench": ef01(), "test": {}} | change
    with pytest.raises(BadInput, match=told):
        await lab.write(mated(min_trials=3, **change.pop("test")), **change).run()
    assert lab.events() == before


async def test_what_decides_nothing_may_change(lab):
    await lab.write(mated(min_trials=3), bench=ef01()).run_until(2)
    respelt = {key.upper(): value for key, value in mated(min_trials=3).items()}
    bench = ef01(baud=9600, simulator={"transport": "socket"})
    status = await lab.write(respelt, bench=bench, crew="ID;age\nS1;30\n\nS2;40\nS3;50").run()
    assert status.verdict == "PASS"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_pauses_cleanly(lab, number):
    test = attack(min_trials=5000, controls=0)
    with lab.write(test, words="non_match " * 5000).start("run", lab.file, "--follow") as run:
        shown = run.stdout.readline()
        run.send_signal(number)
        shown += run.stdout.read()
        assert (run.wait(), b"Traceback" in run.stderr.read()) == (3, False)
    assert [json.loads(line)["seq"] for line in shown.splitlines()] == [
        a.seq for a in lab.attempts()
    ]
    assert (lab.status().state, lab.status().tests[0].void) == ("paused", 0)
    assert (lab.events()[-1]["by"] is not None) == (number == signal.SIGINT)  # a person's doing


def test_ctrl_c_gets_past_a_device_that_blocks_every_call(lab, wayward):
    lab.write(mated(), bench=wayward(PATIENT, verify="block", close="block"))
    with lab.start("run", lab.file, "--follow") as run:
        run.stdout.readline()
        time.sleep(0.3)
        run.send_signal(signal.SIGINT)
        assert run.wait(timeout=60) == 3
    assert [(a.outcome, a.reason) for a in lab.attempts("trial")] == [("VOID", "Ctrl-C")]


def test_claims_keep_others_out_and_end_with_their_process(lab, wayward):
    device = {"device": str(lab.folder / "sensor")}
    test = attack(controls=0, max_test_matches=2)
    elsewhere = LabFolder(lab.folder / "elsewhere").write(mated(), bench=wayward(device))
    lab.write(test, bench=wayward(PATIENT | device, verify="stall"))
    with lab.start("run", lab.file, "--follow") as run:
        run.stdout.readline()
        wait_for_open_intent(lab)
        before = lab.events()
        for other, what in ((lab, "evaluation 'e' is busy"), (elsewhere, "sensor is busy")):
            refused = other.cli("run", other.file)
            assert (refused.returncode, what in refused.stderr) == (4, True)
        assert (lab.status().state, lab.events()) == ("running", before)
        assert lab.cli("verify", "e").returncode == 0
        assert not elsewhere.store.exists()
        run.kill()

    assert lab.status().state == "paused"
    assert elsewhere.cli("run", elsewhere.file).returncode == 0
    assert lab.write(test, bench=wayward(PATIENT | device)).cli("run", lab.file).returncode == 3
    assert [a.outcome for a in lab.attempts("trial")] == ["VOID", "MATCH"]
    assert [point.kind for point in lab.status().open_points] == ["void_attack"]


def test_a_second_ctrl_c_gets_past_a_reader_that_has_stalled(lab):
    lab.write(attack(min_trials=5000, controls=0), words="non_match " * 5000)
    with lab.start("run", lab.file, "--follow") as run:
        run.stdout.readline()
        time.sleep(1)
        while run.poll() is None:
            run.send_signal(signal.SIGINT)
            time.sleep(0.5)
    assert (lab.status().state_reason, lab.status().tests[0].void) == ("Ctrl-C", 0)


async def test_an_upgrade_that_revises_a_bundled_profile_leaves_a_run_its_own(lab, monkeypatch):
    def bundle(min_trials, name="Test"):
        lab.write(mated(min_trials=min_trials), words="match " * 3, profile={"name": name})
        (lab.folder / "profile.toml").rename(lab.folder / "bundled.toml")
        lab.file.write_text(lab.file.read_text().replace("profile.toml", "bundled"))

    monkeypatch.setattr("biorig.files.evaluation.resources.files", lambda _: lab.folder)
    bundle(2)
    await lab.run_until(2)
    bundle(3, "Another")
    with pytest.raises(BadInput, match="name was 'Test'"):
        await lab.run()
    bundle(3)
    status = await lab.run()
    assert (status.state, status.trials_done) == ("finished", 2)
