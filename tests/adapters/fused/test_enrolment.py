"""The two policies, and that nothing stays behind on any part."""

import time

import pytest

from tests.adapters.fused.benches import Told, fused, told
from tests.support.lab import mated, open_lab

NEVER = "error error error"


def tries(name):
    return sum(each[:2] == (name, "enrol") for each in Told.asked)


@pytest.mark.parametrize(("policy", "enrolled"), [("any", ["S1", "S3"]), ("all", ["S2", "S4"])])
async def test_mfte_under_both_policies(lab, policy, enrolled):
    """The first to come has no usable finger, and the second has nothing usable."""
    face = f"{'yes ' * (1 if policy == 'any' else 3)} {NEVER}"
    fusion = {"rule": "or", "enrolment": policy}
    bench = told(fusion, face={"enrol": face}, finger={"enrol": f"{NEVER} {NEVER}"})
    status = await lab.write(mated(min_subjects=2), crew=4, bench=bench).run()
    assert status.state == "finished"
    assert sorted(a.subject for a in lab.attempts("trial")) == enrolled
    assert not Told.held

    found, people = open_lab(lab.store).multimodal("e"), 3 if policy == "any" else 4
    assert {name: (s.count, s.total) for name, s in found.mfte.items()} == {
        "any": (1, people),
        "all": (2, people),
    }
    fte = found.rows[0]
    assert [share.count for share in fte.subsystems.values()] == [1, 2]
    assert fte.fused == found.mfte[policy]


@pytest.mark.parametrize("policy", ["any", "all"])
async def test_each_modality_gets_its_tries_and_no_more(lab, policy):
    fusion = {"rule": "or", "enrolment": policy}
    bench = told(fusion, face={"enrol": "error"}, finger={"enrol": "error error"})
    await lab.write(mated(), bench=bench).run()
    assert tries("finger") == 3
    assert [name for name, call, _ in Told.asked if call == "verify"] == ["face", "finger"]
    assert not Told.held


async def test_a_fault_in_the_second_part_leaves_nothing_on_the_first(lab):
    bench = told("and", face="", finger={"enrol": "fault fault fault"})
    assert (await lab.write(mated(), bench=bench).run()).state == "paused"
    await lab.run_until(1, stop=lambda control: control.abort("enough"))
    assert not Told.held


def test_a_kill_in_mid_enrolment_leaves_nothing_on_any_module(lab):
    def stored():
        return list(lab.store.rglob("*.template"))

    blind = {"parts": {"finger": {"faults": {"blind": 1}}}}
    with lab.write(mated(), bench=fused(simulator=blind)).start("run", lab.file) as process:
        try:
            while not stored():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
        finally:
            process.kill()
    assert len(stored()) == 1
    assert lab.write(mated(), bench=fused()).cli("run", lab.file).returncode == 0
    assert [a.outcome for a in lab.attempts()] == ["VOID", "MATCH", "MATCH"]
    assert not stored()
