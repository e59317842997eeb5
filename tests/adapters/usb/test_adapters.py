"""What holds for all three adapters: the contract, the examples, and faults that change nothing."""

import asyncio
import shutil
import threading

import pytest

from biorig import Control
from biorig.plugin import BenchFault
from biorig.testing import CHECKS
from biorig_simulators import usb_bus
from biorig_simulators.usb_simulator import UsbFaults
from tests.adapters.usb.benches import PEOPLE, armed, bench, enrolled, outcomes, rig, traces
from tests.support.lab import ROOT, LabFolder, mated, open_lab
from tests.support.soak import FAULTS, soak
from tests.support.stops import shorten_grace

OURS = ["synaptics", "upek"]
each_kind = pytest.mark.parametrize("kind", [*OURS, "libfprint"], indirect=True)


@each_kind
@pytest.mark.parametrize("check", CHECKS)
def test_contract(kind, check, tmp_path):
    absent = f"virtual_device:{tmp_path / 'none'}" if kind == "libfprint" else "250-1"
    check(rig(kind, absent={"device": absent}))


@each_kind
async def test_the_example_passes(kind, tmp_path):
    folder = shutil.copytree(ROOT / "examples" / kind, tmp_path / kind)
    status = await open_lab(folder / "store").run(folder / "evaluation.toml")
    assert (status.verdict, status.simulated, status.enrolment.still_held) == ("PASS", True, 0)


@pytest.mark.soak
@each_kind
async def test_faults_change_no_result(kind, tmp_path):
    if kind == "libfprint":
        faulty = bench(
            kind, PEOPLE, dict.fromkeys(["noise", "late", "stale", "cut", "unplug"], 0.2)
        )
    else:
        faults = ["noise", "empty", "late", "stale", "cut", "stall", "silence", "unplug"]
        faulty = bench(kind, PEOPLE, dict.fromkeys(faults, 0.08), reply_timeout_s=0.1)
    # Each of libfprint's VOIDs starts a process.
    size = {"everyday": 1, "crew": 2} if kind == "libfprint" and FAULTS < 100 else {"everyday": 6}
    lab = await soak(tmp_path, faulty, voids_per_trial=0.45, **size)
    assert set(outcomes(lab)) == {"MATCH", "NON_MATCH", "ERROR", "VOID"}
    assert not list(lab.store.rglob("*.template"))
    assert not any("biorig" in line or len(line) > 100 for line in traces(lab))


@pytest.mark.parametrize("kind", OURS)
@pytest.mark.parametrize("fault", ["silence", "dead"])
async def test_a_lost_reply_is_the_benchs_fault_and_fails_the_health_check(kind, fault):
    async with enrolled(kind, reply_timeout_s=0.3) as sitting:
        request, simulator = await armed(sitting), sitting.simulator
        simulator.options = simulator.options.model_copy(update={"faults": UsbFaults(**{fault: 1})})
        await request.present()
        with pytest.raises(BenchFault, match="did not answer"):
            await sitting.adapter.verify(request)
        with pytest.raises(BenchFault):
            await sitting.adapter.check()


@pytest.mark.parametrize("kind", ["synaptics", "libfprint"], indirect=True)
async def test_an_accept_stands_though_its_time_was_up(kind):
    async with enrolled(kind) as sitting:
        request = await armed(sitting)
        verifying = asyncio.create_task(sitting.adapter.verify(request))
        await asyncio.sleep(0)
        sitting.simulator.present(request.cue)
        verifying.cancel()
        assert (await verifying).accepted


@each_kind
async def test_no_finger_in_time_is_an_error(lab, kind):
    blind = bench(kind, faults={"blind": 1}, timeout_s=1)
    await lab.write(mated(), crew=1, bench=blind, profile={"max_enrolment_attempts": 1}).run()
    counted = [(a.outcome, a.reason) for a in lab.attempts() if a.outcome != "VOID"]
    assert counted == [("ERROR", "no decision in time")]


@each_kind
async def test_a_finger_that_gives_nothing_is_a_failure_to_enrol(lab, kind):
    await lab.write(mated(), bench=bench(kind, {"cannot_enrol": ["S1"]})).run()
    assert outcomes(lab, "enrolment") == ["ERROR"] * 3 + ["MATCH"]
    assert [(a.subject, a.outcome) for a in lab.attempts("trial")] == [("S2", "MATCH")]


async def test_a_hung_transfer_delays_neither_another_bench_nor_a_stop(tmp_path, monkeypatch):
    shorten_grace(monkeypatch)
    has_hung = threading.Event()

    class Watched(threading.Condition):
        def wait_for(self, predicate):
            has_hung.set()
            return super().wait_for(predicate)

    monkeypatch.setattr(usb_bus, "Condition", Watched)
    hanging = bench("upek", faults={"hang": 1}, timeout_s=3600, device_timeout_s=3600)
    hung, control = LabFolder(tmp_path / "hung").write(mated(), bench=hanging), Control()
    stuck = asyncio.create_task(hung.run(control=control))
    assert await asyncio.to_thread(has_hung.wait, 60)
    other = (
        await LabFolder(tmp_path / "other").write(mated(min_trials=3), bench=bench("upek")).run()
    )
    assert other.state == "finished"
    assert not stuck.done()
    control.pause()
    assert (await stuck).state == "paused"
