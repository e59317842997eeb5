"""adb's processes, its failures, and the PIN."""

import asyncio
import os
import signal
import time

import pytest

from biorig import Control, Listener
from biorig.errors import BadInput
from biorig.plugin import BenchFault
from biorig_drivers.android import adb
from biorig_drivers.android.phone import PIN_MARK
from biorig_simulators.android.phone import SLOTS, Phone
from tests.adapters.android.bench import phone, processes_with, sitting_at
from tests.support.lab import LabFolder, mated
from tests.support.stops import shorten_grace

pytestmark = pytest.mark.usefixtures("adb")

PIN = "86753091"


@pytest.fixture
def tag(monkeypatch, tmp_path):
    """Inherited by each process of this test, and by no other."""
    monkeypatch.setenv("BIORIG_TEST_TAG", f"{tmp_path}.")
    return f"BIORIG_TEST_TAG={tmp_path}."


async def test_the_pin_is_in_no_process_file_or_log(lab, phones, monkeypatch, tag, capfd):
    monkeypatch.setenv("LAB_PIN", PIN)
    on_the_phone, here, run = [], [], Phone.run

    def spy(self, words):
        on_the_phone.append(" ".join(words))
        if words == ["input", "keyevent", "66"]:
            here.extend(processes_with(tag))
        return run(self, words)

    monkeypatch.setattr(Phone, "run", spy)
    assert (
        await lab.write(mated(), bench=phone({"pin": PIN}, pin_env="LAB_PIN")).run()
    ).verdict == "PASS"
    servers = [environment for command, environment in here if b"nodaemon" in command]
    assert servers
    assert all(f"ADB_{n}=0".encode() in e for e in servers for n in ("MDNS", "USB", "EMU"))
    stored = [file.read_bytes() for file in lab.store.rglob("*") if file.is_file()]
    assert PIN not in repr([on_the_phone, here, stored, phones[0].log.dump(), capfd.readouterr()])
    assert not processes_with(tag)


async def test_a_wrong_pin_is_typed_once_however_often_the_run_resumes(lab, phones, monkeypatch):
    monkeypatch.setenv("LAB_PIN", PIN)
    lab.write(mated(), bench=phone(pin_env="LAB_PIN"))
    for _ in range(2):
        status = await lab.run()
        assert status.state == "paused"
        assert PIN_MARK in status.state_reason
        assert PIN not in status.state_reason
    assert [phone.wrong_pins for phone in phones] == [1, 0]
    assert not lab.attempts()

    monkeypatch.setenv("LAB_PIN", "135790")
    phones[-1].flash.erase(SLOTS["files"])
    assert (await lab.run()).verdict == "PASS"


async def test_a_pin_whose_fate_is_unknown_is_not_typed_again(lab, phones, monkeypatch):
    monkeypatch.setenv("LAB_PIN", PIN)
    press = Phone.press

    def cut_at_enter(self, key):
        press(self, key)
        if key == 66:
            raise OSError

    monkeypatch.setattr(Phone, "press", cut_at_enter)
    status = await lab.write(mated(), bench=phone(pin_env="LAB_PIN")).run()
    assert PIN_MARK in status.state_reason
    assert phones[0].wrong_pins == 1


async def test_a_simulator_is_not_given_a_real_phones_pin(lab, phones, monkeypatch):
    monkeypatch.setenv("BIORIG_ANDROID_PIN", PIN)
    assert (await lab.write(mated(), bench=phone()).run()).verdict == "PASS"
    assert not phones[0].wrong_pins


async def test_without_a_pin_the_tester_unlocks():
    async with sitting_at(phone(pin_env="UNSET_PIN"), enrolled=False) as sitting:
        asked = []

        async def unlock(question, choices):
            asked.append(question)
            for key in (*(7 + int(digit) for digit in "135790"), 66):
                sitting.phone.press(key)
            return "y"

        sitting.presenter.ask = unlock
        await sitting.open()
        await sitting.enrol(0)
        assert await sitting.recognises(0)
    assert set(asked) == {"Unlock the phone with its PIN or password."}


async def test_a_running_server_is_used_and_listed_as_for_a_phone_on_usb(monkeypatch):
    async with sitting_at(phone()) as sitting:
        port = sitting.adapter.phone._adb._server_options[1].rpartition(":")[2]
        monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", port)
        assert adb.known_to_server() == [(sitting.simulator.address, "device", "Simulated")]
        first = sitting.adapter
        try:
            sitting.make({"serial": "UNPLUGGED"})
            with pytest.raises(BenchFault, match="adb does not see the phone"):
                await sitting.open(rewire=False)
            await sitting.close()
            sitting.make({"serial": "model:Simulated"})
            await sitting.open(rewire=False)
            assert await sitting.recognises(0)
            await sitting.close()
            await first.check()  # the server was left running
        finally:
            await first.close()


async def test_a_pin_in_the_wrong_place_or_form_is_refused_unseen(lab, monkeypatch):
    with pytest.raises(BadInput, match="never the PIN itself") as refusal:
        await lab.write(mated(), bench=phone(pin_env=PIN)).run()
    monkeypatch.setenv("BIORIG_ANDROID_PIN", f"{PIN}; reboot")
    with pytest.raises(BadInput, match="4 to 16 digits") as other:
        await lab.write(mated(), bench=phone()).run()
    assert PIN not in f"{refusal.value}{other.value}"


@pytest.mark.parametrize(
    ("bench", "cure"),
    [
        (phone({"state": "unauthorized"}), "allow USB debugging"),
        (phone({"state": "offline"}, reply_timeout_s=0.5), "plug it in again"),
        (phone(adb="no-such-adb"), "apt install adb"),
        (phone({"android": 9}, modality="face"), "no face service"),
    ],
)
async def test_a_phone_that_cannot_be_used_gives_the_cure(lab, tag, bench, cure):
    with pytest.raises(BenchFault, match=cure):
        await lab.write(mated(), bench=bench).run()
    assert not processes_with(tag)


async def test_a_servers_chatter_and_a_terminals_echo_are_no_reply(tmp_path):
    chatty = tmp_path / "chatty-adb"
    chatty.write_text(
        '#!/bin/sh\necho "adb server version (40) doesn\'t match this client (39); killing..."\n'
        'echo "* daemon started successfully *"\nexec adb "$@"\n'
    )
    chatty.chmod(0o755)
    async with sitting_at(phone({"shell_v2": False}, adb=str(chatty)), enrolled=False) as sitting:
        identity = await sitting.open()
    assert (identity.facts["android"], identity.simulated) == ("14", True)


async def test_a_frozen_phone_delays_neither_another_bench_nor_a_stop(tmp_path, tag, monkeypatch):
    shorten_grace(monkeypatch)
    bench = phone({"faults": {"dead": 1}}, reply_timeout_s=600, timeout_s=600)
    control, began = Control(), asyncio.Event()
    frozen = LabFolder(tmp_path / "frozen").write(mated(min_trials=100_000), bench=bench)
    listener = Listener(on_status=lambda _: began.set())
    running = asyncio.create_task(frozen.run(control=control, listener=listener))
    await began.wait()
    assert (
        await LabFolder(tmp_path / "other").write(mated(), bench=phone()).run()
    ).verdict == "PASS"
    assert not running.done()
    control.pause()
    assert (await running).state == "paused"
    assert len(frozen.attempts("trial")) <= 2
    assert not processes_with(tag)


def test_a_kill_leaves_no_adb_behind(lab, tag):
    lab.write(mated(min_trials=100_000), bench=phone())
    with lab.start("run", lab.file, "--follow", start_new_session=True) as running:
        running.stdout.readline()
        assert any(b"nodaemon" in command for command, _ in processes_with(tag))
        os.killpg(running.pid, signal.SIGKILL)
    deadline = time.monotonic() + 30
    while processes_with(tag):
        assert time.monotonic() < deadline
        time.sleep(0.02)
