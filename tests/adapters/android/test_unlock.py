"""The android adapter and the real adb, against the simulated phone."""

import asyncio
from itertools import count

import pytest

from biorig.plugin import BenchFault, Decision, Pause, ReferenceLost, Undecided
from biorig.testing.staged_run import TimeUp
from biorig_adapters.android.adapter import AndroidAdapter
from biorig_drivers.android.adb import AdbError
from biorig_simulators.android.phone import SLOTS
from tests.adapters.android.bench import phone, sitting_at
from tests.support.lab import attack, mated

pytestmark = pytest.mark.usefixtures("adb")

LOCKING = Decision(False, note="it began a lockout")


async def present(sitting, subject=0, seconds=None):
    return await sitting.attempt(sitting.request(subject, 0), seconds)


@pytest.mark.parametrize(
    ("android", "hal", "modality"),
    [
        *((version, "hidl", "fingerprint") for version in (9, 10, 11, 14)),
        *((version, "aidl", "fingerprint") for version in (12, 13, 15, 16)),
        (10, "hidl", "face"),
        (12, "aidl", "face"),
        (14, "aidl", "face"),
    ],
)
async def test_the_touch_that_locks_out_is_a_reject_and_the_next_is_judged_afresh(
    android, hal, modality
):
    simulator = {"android": android, "hal": hal, "lockout_after": 2}
    async with sitting_at(phone(simulator, modality=modality)) as sitting:
        results = [await present(sitting, subject) for subject in (0, 1, 1, 0)]
    assert results == [Decision(True), Decision(False), LOCKING, Decision(True)]


async def test_the_pin_comes_before_the_fifth_reject_and_ends_a_permanent_lockout():
    async with sitting_at(phone({"lock_lag_s": 0.03})) as sitting:
        assert [await present(sitting, 1) for _ in range(6)] == [Decision(False)] * 6
    async with sitting_at(phone({"lockout_after": 1, "permanent_after": 1})) as sitting:
        assert [await present(sitting, subject) for subject in (1, 0)] == [LOCKING, Decision(True)]


@pytest.mark.parametrize(("android", "modality"), [(9, "fingerprint"), (13, "face"), (14, "face")])
async def test_a_phone_that_is_already_locked_out_gives_a_void(android, modality):
    async with sitting_at(phone({"android": android}, modality=modality)) as sitting:
        sitting.strike("locked_out")
        with pytest.raises(BenchFault, match="already locked out"):
            await present(sitting, 1, seconds=0.3)


@pytest.mark.parametrize("fault", ["restart", "hal_death"])
async def test_a_restart_is_the_toes_error(fault):
    async with sitting_at(phone()) as sitting:
        await present(sitting, 1)
        sitting.strike(fault)
        assert await present(sitting) == Undecided("the phone's biometric service restarted")
        assert sitting.must_reopen


async def test_a_screen_that_went_off_resists_no_attack():
    async with sitting_at(phone()) as sitting:
        sitting.strike("screen_off")
        with pytest.raises(BenchFault, match="stopped listening"):
            await present(sitting, 1)


async def test_an_unlock_on_a_reject_is_a_flagged_accept():
    async with sitting_at(phone()) as sitting:
        sitting.strike("bypass")
        note = "the counters show 1 reject, the log 1 reject, and the keyguard an unlock"
        assert await present(sitting, 1) == Decision(True, note=f"disagreement: {note}")


async def test_silence_and_an_old_accept_in_the_log_are_no_result():
    async with sitting_at(phone()) as sitting:
        sitting.strike("blind")
        request = sitting.request(0, 0)
        await sitting.adapter.arm(request)
        await request.present()
        sitting.phone.replay_an_old_accept()
        with pytest.raises(TimeUp):
            await sitting.call(sitting.adapter.verify(request), 0.1)


async def test_a_face_scan_that_sees_nobody_is_an_error():
    async with sitting_at(phone({"scan_s": 0.05}, modality="face")) as sitting:
        sitting.strike("blind")
        assert await present(sitting) == Undecided("the phone reported error 3 (timed out)")


async def test_an_accept_stands_at_the_time_out_and_when_the_link_then_fails():
    async with sitting_at(phone(settle_s=60)) as sitting:
        request = sitting.request(0, 0)
        await sitting.adapter.arm(request)
        verifying = asyncio.create_task(sitting.adapter.verify(request))
        await asyncio.sleep(0)
        await request.present()
        verifying.cancel()
        assert await verifying == Decision(True)

        await sitting.adapter.arm(request)
        await request.present()
        await sitting.adapter.phone.log.catch_up()
        sitting.simulator.stop()
        decision = await sitting.adapter.verify(request)
        assert (decision.accepted, "until the link failed" in decision.note) == (True, True)
        assert sitting.must_reopen


async def test_a_reject_stands_when_the_phone_freezes_and_the_run_stops():
    async with sitting_at(phone(settle_s=60)) as sitting:
        request = sitting.request(1, 0)
        await sitting.adapter.arm(request)
        await request.present()
        watch = sitting.adapter._watch
        await watch.last_look()
        sitting.simulator._is_dead = True
        verifying = asyncio.create_task(sitting.adapter.verify(request))
        await asyncio.sleep(0)
        verifying.cancel()
        assert await verifying == Decision(False)


@pytest.mark.parametrize(("controls", "late"), [(0, 2), (1, 1), (1, 2), (1, 3)])
async def test_an_accept_beside_an_attack_leaves_an_open_point(
    lab, phones, monkeypatch, controls, late
):
    """After the last ATTEMPT of all, before the first attack, between two, and before a control."""
    made, verify = count(1), AndroidAdapter.verify

    async def and_accept_in_the_dark(adapter, request):
        result = await verify(adapter, request)
        if next(made) == late:
            phones[0].services["fingerprint"].decide(True)
        return result

    monkeypatch.setattr(AndroidAdapter, "verify", and_accept_in_the_dark)
    status = await lab.write(attack(min_trials=2, controls=controls), bench=phone()).run()
    assert [point.kind for point in status.open_points] == ["unasked_accept"]
    assert status.verdict == "INCONCLUSIVE"


async def test_an_accept_is_told_once_and_also_to_another_program():
    async with sitting_at(phone()) as sitting:
        await present(sitting)
        assert not await sitting.adapter.has_accepted(beyond_one=True)
        await present(sitting, 1)
        await sitting.close()
        sitting.phone.services["fingerprint"].decide(True)
        sitting.make()
        await sitting.open()
        assert [await sitting.adapter.has_accepted(False) for _ in range(2)] == [True, False]


async def test_a_face_that_is_accepted_as_the_link_fails_in_waking_stands(monkeypatch):
    async with sitting_at(phone(modality="face")) as sitting:
        link, wake = sitting.adapter.phone, sitting.adapter.phone.wake

        async def wake_and_fail():
            await wake()
            await link.log.catch_up()
            raise AdbError("cut")

        await sitting.adapter.arm(request := sitting.request(0, 0))
        await request.present()
        monkeypatch.setattr(link, "wake", wake_and_fail)
        assert (await sitting.adapter.verify(request)).accepted


async def test_a_vendors_log_is_flagged_until_it_has_patterns():
    async with sitting_at(phone({"logs": "vendor"})) as sitting:
        assert "the log no decision" in (await present(sitting)).note
    log = {"accept": "^VendorBio: identify hit", "reject": "identify miss"}
    async with sitting_at(phone({"logs": "vendor"}, log=log)) as sitting:
        assert [await present(sitting, n) for n in (0, 1)] == [Decision(True), Decision(False)]


async def test_nobody_else_may_be_enrolled():
    async with sitting_at(phone()) as sitting:
        flash = sitting.phone.flash
        with pytest.raises(Pause, match="not this evaluation's"):
            await sitting.enrol(1)
        flash.write(SLOTS["face"], b"somebody")
        with pytest.raises(Pause, match="an enrolled face can unlock"):
            await present(sitting)
        flash.erase(SLOTS["fingerprint"])
        with pytest.raises(ReferenceLost):
            await present(sitting)


async def test_the_testers_word_is_checked_against_the_count():
    async with sitting_at(phone(), enrolled=False) as sitting:
        questions, flash = [], sitting.phone.flash

        async def say_yes(question, choices):
            assert sitting.presenter.holds_time_outs
            questions.append(question)
            if "still lists" in question:
                flash.erase(SLOTS["fingerprint"])
            elif "Delete" in question:
                flash.write(SLOTS["fingerprint"], b"overlooked")
            return "y"

        sitting.presenter.attended, sitting.presenter.ask = True, say_yes
        await sitting.open()
        await sitting.enrol(0)
        assert await sitting.remove(sitting.references[0])
        assert [question.split()[0] for question in questions] == ["Enrol", "Delete", "The"]
        sitting.strike("blind")
        with pytest.raises(BenchFault, match="lists 0 enrolled"):
            await sitting.enrol(1)


async def test_a_run_holds_one_subject_at_a_time_and_keeps_the_exchange(lab, phones):
    bench = phone({"cannot_enrol": ["S1"]})
    status = await lab.write(mated(min_subjects=2), attack(), bench=bench).run()
    enrolment = status.enrolment
    assert (enrolment.failed, enrolment.most_held, enrolment.still_held) == (1, 1, 0)
    assert [test.verdict for test in status.tests] == ["PASS", "FAIL"]
    assert [point.kind for point in status.open_points] == ["failure_to_enrol"]
    assert not phones[0].flash.slots
    traces = b"".join(body for (body,) in lab.sql("SELECT body FROM traces"))
    assert b"log: reject" in traces
    assert b"enrolled=1 accept=1" in traces
    assert b"Owner" not in traces  # the user's name
