"""Whole evaluations through the driver, the adapter and the simulator."""

import asyncio
import json

import pytest

from biorig import Control, Why
from biorig.errors import CannotWork
from biorig.store.store import Store
from biorig_simulators.ef01.firmware import Firmware, Reply
from tests.support.lab import LabFolder, attack, ef01, mated, non_mated

LINE_FAULTS = [
    "corrupt",
    "cut",
    "noise",
    "silence",
    "gap",
    "late",
    "stale",
    "echo",
    "bad_packet",
    "unplug",
]
PEOPLE = {"fnmr": 0.3, "fmr": 0.2, "fta": 0.15, "species": {"k": {"accept": 0.3, "fta": 0.2}}}


async def through_pauses(lab):
    for _ in range(100):
        status = await lab.run()
        if status.state == "finished" and not status.enrolment.still_held:
            return status
    raise AssertionError(status.state_reason)


@pytest.mark.parametrize(
    ("faults", "transport"),
    [({kind: 0.3}, "pty") for kind in LINE_FAULTS] + [(dict.fromkeys(LINE_FAULTS, 0.02), "socket")],
    ids=[*LINE_FAULTS, "all-by-socket"],
)
async def test_line_faults_change_no_result(tmp_path, faults, transport):
    size = {"min_subjects": 2, "min_trials": 3}
    tests = mated(**size), non_mated(**size), attack(**size)
    clean = LabFolder(tmp_path / "clean").write(*tests, bench=ef01(simulator=PEOPLE))
    bench = ef01(faults=faults, simulator=PEOPLE | {"transport": transport})
    faulty = LabFolder(tmp_path / "faulty").write(*tests, bench=bench)
    await clean.run()
    await through_pauses(faulty)

    assert faulty.counted() == clean.counted()
    kept = (a for a in faulty.attempts() if a.outcome != "VOID")
    assert all(a.score in (None, b.score) for a, b in zip(kept, clean.attempts(), strict=True))
    assert {a.outcome for a in faulty.attempts()} == {"MATCH", "NON_MATCH", "ERROR", "VOID"}
    assert not list(faulty.store.rglob("*.template"))


@pytest.mark.parametrize("reply", range(4, 9))
async def test_a_broken_enrolment_leaves_no_template(lab, reply):
    """These replies span the store and the reading back."""
    bench = ef01(faults={"corrupt": 0.4, "reply": reply})
    await through_pauses(lab.write(mated(min_subjects=3), bench=bench))
    assert [a.outcome for a in lab.attempts("trial") if a.outcome != "VOID"] == ["MATCH"] * 3
    assert any(a.outcome == "VOID" for a in lab.attempts())
    assert not list(lab.store.rglob("*.template"))


async def test_a_restart_is_the_toes_own_error(lab):
    test = mated(min_trials=12)
    await lab.write(test, bench=ef01()).run_until(1)
    bench = ef01(faults={"restart": 0.4, "reply": 3}, reply_timeout_s=0.6)
    await lab.write(test, bench=bench).run()
    outcomes = {(a.outcome, a.reason) for a in lab.attempts("trial")}
    assert outcomes == {("MATCH", None), ("ERROR", "the module restarted")}


@pytest.mark.parametrize("fault", ["blind", "dead", "silence", "late", "restart"])
@pytest.mark.parametrize(
    "shown", [1, 2, 4], ids=["at-first-control", "at-attack", "at-last-control"]
)
async def test_a_dead_or_stalled_sensor_never_resists(lab, fault, shown):
    test, timing = (
        attack(min_trials=2, max_attempts=1, controls=1),
        {"timeout_s": 0.5, "reopen_s": 0.1},
    )
    await lab.write(test, bench=ef01(**timing)).run_until(shown)
    broken = ef01(faults={fault: 1, "reply": 1}, device_timeout_s=1, **timing)
    status = await lab.write(test, bench=broken).run()
    assert (status.tests[0].verdict, status.tests[0].conclusive) == ("INCONCLUSIVE", 0)
    assert status.verdict == "INCONCLUSIVE"


@pytest.fixture
def flash(lab):
    with Store(lab.store) as store:
        folder = store.simulator_memory("e")
    folder.mkdir(parents=True)
    return folder


def contents(flash):
    return {file.stem: file.read_bytes() for file in flash.glob("*.template")}


async def test_templates_of_others_are_left_alone(lab, flash):
    others = {"0": b"the owner's" * 9, "2": b"a guest's" * 9}
    for slot, template in others.items():
        (flash / f"{slot}.template").write_bytes(template)
    await lab.write(mated(min_subjects=3), bench=ef01()).run_until(5)
    assert set(contents(flash)) == {"0", "1", "2", "3", "4"}
    assert (await lab.run()).verdict == "PASS"
    assert contents(flash) == others


async def test_a_slot_that_was_taken_over_is_neither_matched_nor_erased(lab, flash):
    await lab.write(mated(min_trials=3), bench=ef01()).run_until(2)
    ours = (flash / "0.template").read_bytes()
    (flash / "0.template").write_bytes(
        ours[:-16] + bytes(16)
    )  # the same finger, enrolled by others
    before = contents(flash)

    paused = await lab.run()
    assert (paused.state, paused.trials_done, paused.tests[0].void) == ("paused", 1, 0)
    assert "--forget-lost" in paused.state_reason
    finished = await lab.run(forget_lost=True)
    assert (finished.verdict, finished.enrolment.enrolled) == ("PASS", 1)
    assert [a.trial for a in lab.attempts("enrolment")] == [1, 2]
    assert contents(flash) == before


async def test_only_a_first_enrolment_can_be_an_fte(lab, flash):
    test = mated(min_trials=3)
    await lab.write(test, bench=ef01()).run_until(2)
    (flash / "0.template").unlink()
    lab.write(test, bench=ef01(simulator={"cannot_enrol": ["S1"]}))
    paused = await lab.run(forget_lost=True)
    assert (paused.state, paused.enrolment.failed) == ("paused", 0)
    assert (await lab.write(test, bench=ef01()).run()).verdict == "PASS"


async def test_too_small_a_library_is_refused_before_anyone_presents(lab):
    with pytest.raises(CannotWork, match="room for 2 more references, and the plan needs 3"):
        await lab.write(mated(min_subjects=3), bench=ef01(simulator={"capacity": 2})).run()
    assert not lab.store.exists()


async def test_a_changed_security_level_pauses_the_run(lab):
    await lab.write(mated(min_trials=3), bench=ef01()).run_until(2)
    status = await lab.write(mated(min_trials=3), bench=ef01(simulator={"security_level": 1})).run()
    assert "security_level was '3' and is now '1'" in status.state_reason


async def test_the_seeded_population_has_the_rates_asked_for(lab):
    size = {"min_subjects": 100, "min_trials": 4}
    bench = ef01(simulator=PEOPLE)
    status = await lab.write(mated(**size), non_mated(**size), crew=100, bench=bench).run()
    rates = {rate.metric: rate.value for test in status.tests for rate in test.rates}
    for metric in ("fnmr", "fmr", "fta"):
        assert rates[metric] == pytest.approx(PEOPLE[metric], abs=0.06)


def test_a_simulator_on_a_port_is_still_marked_as_simulated(lab, bench):
    simulator = bench().simulator
    simulator.play("anyone")
    lab.write(mated(), bench={"adapter": "ef01", "port": simulator.address})
    status = json.loads(lab.cli("run", lab.file, "--json", keys="\n\n").stdout)
    assert (status["verdict"], status["simulated"]) == ("PASS", True)
    assert all(a.simulated for a in lab.attempts())


def test_a_missing_or_busy_port_gives_its_cure_and_writes_nothing(lab, bench):
    rig = bench()
    rig.connect()
    for port, cure in [
        (str(lab.folder / "ttyUSB9"), "does not exist; plug the device in"),
        (rig.simulator.address, "is busy; close the other program"),
        (str(lab.file), "cannot be opened"),
    ]:
        done = lab.write(mated(), bench={"adapter": "ef01", "port": port}).cli("run", lab.file)
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (4, "", 1)
        assert cure in done.stderr
        assert not lab.store.exists()


@pytest.fixture
def quirk(monkeypatch):
    """Changes the simulated module's reply to one opcode."""

    def install(opcode, change):
        usual = Firmware.command

        def command(firmware, payload):
            reply = usual(firmware, payload)
            return change(reply) if payload[0] == opcode else reply

        monkeypatch.setattr(Firmware, "command", command)

    return install


async def test_a_module_that_refuses_every_store_pauses_the_run(lab, quirk):
    quirk(0x06, lambda _: Reply(0x35))
    status = await lab.write(mated(), bench=ef01()).run()
    assert (status.state, status.enrolment.void, status.enrolment.failed) == ("paused", 3, 0)


async def test_a_frame_lost_in_reading_back_leaves_no_template(lab, quirk):
    uploads = iter([512, 384])
    quirk(0x08, lambda reply: reply._replace(data=reply.data[: next(uploads, 512)]))
    status = await lab.write(mated(), bench=ef01()).run()
    assert (status.verdict, status.enrolment.void) == ("PASS", 1)
    assert not list(lab.store.rglob("*.template"))


async def test_a_restart_has_the_identity_read_again(lab):
    test = mated(max_attempts=2)
    await lab.write(test, bench=ef01()).run_until(1)
    await lab.write(test, bench=ef01(faults={"restart": 1, "reply": 3}, reply_timeout_s=0.6)).run()
    kinds = [event["event"] for event in lab.events()]
    assert "attempt opened intent attempt" in " ".join(kinds)


async def test_stopping_does_not_lose_an_accept_whose_witness_is_silent(lab, quirk):
    test, lax = non_mated(), {"fmr": 1}
    await lab.write(test, bench=ef01(simulator=lax)).run_until(2)
    control, loop = Control(), asyncio.get_running_loop()

    def pause_and(reply):
        loop.call_soon_threadsafe(control.pause)
        return reply

    quirk(0x04, pause_and)
    bench = ef01(faults={"dead": 1, "reply": 4}, simulator=lax, reply_timeout_s=30)
    status = await lab.write(test, bench=bench).run(control=control)
    assert [a.outcome for a in lab.attempts("trial")] == ["MATCH"]
    assert status.verdict == "FAIL"


async def test_references_are_not_given_up_on_the_wrong_unit(lab, flash):
    await lab.write(mated(min_subjects=3), bench=ef01()).run_until(3)
    right = flash.rename(lab.folder / "right-unit")
    done = lab.cli("abort", lab.file, "--reason", "stopped")
    assert (done.returncode, lab.status().enrolment.still_held) == (4, 2)

    (right / "1.template").unlink()
    right.rename(flash)
    assert (await lab.with_file.abort(Why("stopped"))).enrolment.still_held == 1
    assert contents(flash) == {}
    assert lab.cli("abort", lab.file, "--reason", "stopped", "--forget-lost").returncode == 0


@pytest.mark.parametrize(("code", "outcome"), [(0x17, "ERROR"), (0x19, "ERROR"), (0x01, "VOID")])
async def test_only_the_modules_own_failure_in_a_search_is_an_error(lab, quirk, code, outcome):
    quirk(0x04, lambda _: Reply(code, bytes(4)))
    await lab.write(mated(), bench=ef01()).run()
    assert {attempt.outcome for attempt in lab.attempts("trial")} == {outcome}
