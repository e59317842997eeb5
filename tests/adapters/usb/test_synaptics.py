"""What is particular to the match-on-chip sensor."""

import asyncio
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorig.plugin import BenchFault, Decision, Undecided
from biorig.testing.staged_run import TimeUp
from biorig_drivers import synaptics
from biorig_drivers.usb_bus import UsbError
from biorig_simulators.synaptics import SynapticsFirmware
from tests.adapters.usb.benches import armed, bench, enrolled, outcomes
from tests.support.lab import attack, mated


@given(st.binary(max_size=40), st.integers(0, 45))
def test_a_reply_decodes_only_when_it_is_whole(payload, kept):
    reply = bytes([0, 0, 0xFE, 7, 0x68, len(payload)]) + payload
    assert synaptics.decode(reply) == (7, 0x68, payload)
    for spoiled in {reply[:kept], reply + b"\0", b"\x01" + reply[1:]} - {reply}:
        with pytest.raises(UsbError):
            synaptics.decode(spoiled)


async def test_the_spoof_code_is_an_attack_detected(lab):
    await lab.write(attack(min_trials=12), bench=bench("synaptics")).run()
    seen = {(a.outcome, a.attack_detected, a.score) for a in lab.attempts("trial")}
    assert seen == {("NON_MATCH", True, None), ("NON_MATCH", False, None)}
    assert all(a.score >= 50 for a in lab.attempts("control"))


async def test_other_peoples_templates_stay(lab):
    await lab.write(mated(min_subjects=2, min_trials=2), bench=bench("synaptics")).run_until(1)
    ours = next(lab.store.rglob("*.template"))
    (theirs := ours.with_name("77.template")).write_bytes(bytes(40) + b"\x01FP1-somebody")
    assert (await lab.run()).state == "finished"
    assert list(lab.store.rglob("*.template")) == [theirs]


async def test_a_wiped_sensor_pauses_the_run(lab):
    await lab.write(mated(min_trials=9), bench=bench("synaptics")).run_until(2)
    shutil.rmtree(next(lab.store.rglob("*.template")).parent)
    assert "does not hold a reference" in (await lab.run()).state_reason
    assert "NON_MATCH" not in outcomes(lab)


async def test_a_full_sensor_is_nobodys_failure_to_enrol(lab):
    status = await lab.write(mated(min_subjects=2), bench=bench("synaptics", {"capacity": 1})).run()
    assert "store is full" in status.state_reason
    assert outcomes(lab, "enrolment") == ["MATCH"]


async def test_an_enrolment_whose_confirmation_is_lost_leaves_no_template(lab, monkeypatch):
    end, lost = SynapticsFirmware._end, []

    def cut_short(self, operation, reply, payload):
        end(self, operation, reply, payload)
        if not lost:
            lost.append(self._messages.pop())
            self._messages.append(lost[0][:9])

    monkeypatch.setattr(SynapticsFirmware, "_end", cut_short)
    await lab.write(mated(), bench=bench("synaptics")).run()
    assert outcomes(lab, "enrolment") == ["VOID", "MATCH"]
    assert not list(lab.store.rglob("*.template"))


@pytest.mark.parametrize("since", ["its result", "before a reopening", "between ATTEMPTs"])
async def test_a_finger_that_was_never_lifted_does_not_answer_for_the_next(since):
    async with enrolled("synaptics") as sitting:
        await sitting.verify(0, 0)
        if since == "before a reopening":
            await sitting.reopen()
        elif since == "between ATTEMPTs":
            missed = await armed(sitting)
            await sitting.holds(missed.reference)  # which leaves the sensor idle
            await missed.present()
        request = sitting.request(1, 0)
        arming = asyncio.create_task(sitting.adapter.arm(request))
        assert not (await asyncio.wait([arming], timeout=0.2))[0]
        await request.lift()
        await arming
        await request.present()
        assert await sitting.adapter.verify(request) == Decision(False)


async def test_an_accept_before_the_prompt_is_told_and_is_no_result():
    async with enrolled("synaptics") as sitting:
        firmware = sitting.simulator.firmware
        wait = firmware._await_finger

        def accept_at_once(command, ready):
            del firmware._await_finger
            wait(command, ready)
            firmware._end(command, 0x68, b"\x3d\x50\x01" + sitting.references[0].encode())

        firmware._await_finger = accept_at_once
        assert not (await sitting.verify(1, 0)).accepted
        assert await sitting.adapter.has_accepted(beyond_one=False)


async def test_an_accept_of_another_user_is_marked():
    async with enrolled("synaptics") as sitting:
        request, firmware = await armed(sitting), sitting.simulator.firmware
        firmware._end(firmware._operation, 0x68, b"\x3d\x50\x01somebody")
        assert await sitting.adapter.verify(request) == Decision(True, 61.8, as_somebody_else=True)


async def test_a_general_error_is_the_toes_own():
    async with enrolled("synaptics") as sitting:
        request = await armed(sitting)
        sitting.simulator.firmware._say(0, 0xC1, (999).to_bytes(2))
        result = await sitting.adapter.verify(request)
        assert result == Undecided("the sensor reported an error (999)")
        assert sitting.must_reopen


async def test_an_accept_that_follows_a_general_error_stands():
    async with enrolled("synaptics") as sitting:
        request = await armed(sitting)
        sitting.simulator.firmware._say(0, 0xC1, (999).to_bytes(2))
        await request.present()
        assert (await sitting.adapter.verify(request)).accepted


async def test_a_message_that_reached_the_sensor_corrupt_is_the_benchs_fault():
    async with enrolled("synaptics") as sitting:
        request = await armed(sitting)
        sitting.simulator.firmware._say(0, 0xC1, (110).to_bytes(2))
        with pytest.raises(BenchFault, match="corrupt message"):
            await sitting.adapter.verify(request)


async def test_an_error_that_comes_of_being_stopped_is_not_the_toes(monkeypatch):
    obey = SynapticsFirmware._obey

    def fail_what_is_cancelled(self, command):
        if command.op == 0x41 and self._operation:
            self._end(self._operation, 0x67, (114).to_bytes(2))
        obey(self, command)

    monkeypatch.setattr(SynapticsFirmware, "_obey", fail_what_is_cancelled)
    async with enrolled("synaptics") as sitting:
        with pytest.raises(TimeUp):
            await sitting.call(sitting.adapter.verify(await armed(sitting)), 0.01)


async def test_what_a_dead_program_left_running_answers_for_nobody():
    async with enrolled("synaptics") as sitting:
        request = await armed(sitting)
        sitting.adapter._line._has_failed = True  # so it is closed without a word
        await sitting.reopen()
        sitting.simulator.present(request.cue)
        assert not (await sitting.verify(1, 0)).accepted


async def test_sequence_numbers_wrap_without_taking_zero():
    async with enrolled("synaptics") as sitting:
        sitting.adapter._sensor.link._seq = 254
        assert [await sitting.recognises(0) for _ in range(3)] == [True] * 3
