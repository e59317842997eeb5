"""The C library may be missing, hang or crash, and its readers have failures of their own."""

import asyncio
import os
import signal

import pytest

from biorig import Control
from biorig.errors import CannotWork
from biorig.lab.devices import capture
from biorig.plugin import BenchFault, Pause, ReferenceLost, Undecided
from biorig_adapters.libfprint import connection
from biorig_drivers.libfprint import library
from biorig_simulators.libfprint import LibfprintSimulator
from tests.adapters.usb.benches import bench, enrolled, outcomes
from tests.support.lab import mated
from tests.support.stops import shorten_grace

pytestmark = pytest.mark.usefixtures("libfprint")


@pytest.fixture
def strike(monkeypatch):
    """Signals the process that holds the library, at the first TRIAL's presentation."""

    def with_signal(number):
        children, struck = [], asyncio.Event()
        make, present = connection.ChildProcess, LibfprintSimulator.present

        def make_and_note(*arguments):
            children.append(make(*arguments))
            return children[-1]

        def present_and_signal(self, cue):
            if cue.place.role == "trial" and not struck.is_set():
                os.kill(children[-1]._child.pid, number)
                struck.set()
            present(self, cue)

        monkeypatch.setattr(connection, "ChildProcess", make_and_note)
        monkeypatch.setattr(LibfprintSimulator, "present", present_and_signal)
        return children, struck

    return with_signal


@pytest.fixture
def with_storage(monkeypatch):
    """libfprint's virtual reader that stores prints, as one that matches on its chip does."""
    address = LibfprintSimulator.address.fget
    storing = property(lambda self: address(self).replace("device:", "device_storage:"))
    monkeypatch.setattr(LibfprintSimulator, "address", storing)


def test_a_missing_library_names_its_package(monkeypatch):
    monkeypatch.setattr(library, "SONAME", "libfprint-none.so")
    library.library.cache_clear()
    with pytest.raises(library.LibraryError, match="libfprint-2-2"):
        connection.environment(None)


async def test_a_crash_costs_one_attempt(lab, strike):
    strike(signal.SIGKILL)
    await lab.write(mated(), bench=bench("libfprint")).run()
    assert outcomes(lab) == ["VOID", "MATCH"]


async def test_a_hang_costs_one_attempt(lab, strike):
    strike(signal.SIGSTOP)
    await lab.write(mated(), bench=bench("libfprint", reply_timeout_s=2)).run()
    assert outcomes(lab) == ["VOID", "MATCH"]


async def test_a_hang_does_not_hold_up_a_stop(lab, strike, monkeypatch):
    shorten_grace(monkeypatch)
    (children, struck), control = strike(signal.SIGSTOP), Control()
    for_ever = dict.fromkeys(["timeout_s", "reply_timeout_s", "device_timeout_s"], 3600)
    lab.write(mated(), bench=bench("libfprint", **for_ever))
    run = asyncio.create_task(lab.run(control=control))
    await struck.wait()
    control.pause()
    assert (await run).state == "paused"
    assert await asyncio.to_thread(children[0]._child.wait, 60) == -signal.SIGKILL


async def test_each_error_of_the_library_has_its_outcome():
    errors = {5: (BenchFault, "protocol"), 7: (ReferenceLost, ""), 257: (Pause, "overheat")}
    async with enrolled("libfprint") as sitting:
        for code, (kind, words) in errors.items():
            await sitting.adapter.arm(request := sitting.request(0, 0))
            sitting.simulator._send(b"ERROR %d" % code)
            with pytest.raises(kind, match=words or None):
                await sitting.adapter.verify(request)
        await sitting.adapter.arm(request := sitting.request(0, 0))
        sitting.simulator._send(b"ERROR 0")  # a general one, from a reader that is still there
        assert isinstance(await sitting.adapter.verify(request), Undecided)


async def test_an_accept_before_the_prompt_is_told_and_is_no_result():
    async with enrolled("libfprint") as sitting:
        await sitting.presenter.present(sitting.request(0, 0).cue)
        assert not (await sitting.verify(1, 0)).accepted
        assert await sitting.adapter.has_accepted(beyond_one=False)


async def test_only_our_own_print_is_cleared_up_after_a_crash(with_storage):
    async with enrolled("libfprint") as sitting:
        sitting.simulator._send(b"INSERT FP1-20270101-0-0A0B0C0D-biorig1234")
        assert await sitting.remove("biorig1234")
        assert not await sitting.remove("biorig1234")
        assert await sitting.recognises(0)


async def test_a_reader_that_lost_its_print_rejects_nobody(with_storage):
    async with enrolled("libfprint") as sitting:
        assert await sitting.recognises(0)
        await sitting.reopen()  # which empties the virtual reader's store
        with pytest.raises(ReferenceLost):
            await sitting.adapter.arm(sitting.request(0, 0))


async def test_a_reader_without_pictures_says_so(tmp_path):
    with pytest.raises(CannotWork, match="gives no pictures"):
        await capture("libfprint", tmp_path / "x.png", [f"device=virtual_device:{tmp_path}"])
