"""Each adapter here has one mistake, and the suite must name it."""

import asyncio
import socket
import threading
from itertools import count

import pytest

from biorig.plugin import (
    Adapter,
    BenchFault,
    Decision,
    Detection,
    DetectsAttacks,
    Enrolled,
    Enrols,
    Identity,
    Options,
    Presenter,
    Sample,
    Undecided,
    Verifies,
)
from biorig.testing import CHECKS, Breach, Rig


class Lock(Presenter):
    """A TOE in memory, and the hands that touch it."""

    def __init__(self, simulator):
        super().__init__(Options(), simulator)
        self.touches, self.flash = asyncio.Queue(), {}

    async def present(self, cue):
        self.touches.put_nowait(cue.species or cue.place.subject)


class Sound(Adapter, Enrols, Verifies):
    async def check(self):
        pass

    async def arm(self, request):
        self.presenter.touches = asyncio.Queue()

    async def enrol(self, request):
        finger = await self.presenter.touches.get()
        await request.storing(request.pseudonym)
        self.presenter.flash[request.pseudonym] = finger
        return Enrolled(request.pseudonym)

    async def verify(self, request):
        finger = await self.presenter.touches.get()
        return Decision(finger == self.presenter.flash.get(request.reference))

    async def holds(self, reference, template):
        return reference in self.presenter.flash

    async def remove(self, reference, template):
        return self.presenter.flash.pop(reference, None) is not None


def rig(adapter, **keys):
    options = {"device_timeout_s": 0.3}
    return Rig(adapter, options, presenter=Lock, settle_s=0.01, **keys)


def run(name, rig):
    next(check for check in CHECKS if check.__name__.startswith(name))(rig)


@pytest.mark.parametrize("check", CHECKS)
def test_the_adapter_that_they_all_spoil_is_sound(check):
    check(Rig(Sound, presenter=Lock, settle_s=0.01))


class ConnectsAtOnce(Sound):
    def __init__(self, options, presenter):
        super().__init__(options, presenter)
        with socket.create_server(("127.0.0.1", 0)) as own:
            socket.create_connection(own.getsockname()).close()


class FreezesWiring(Sound):
    def frozen(self):
        return self.options.model_dump()


class FreezesBytes(Sound):
    def frozen(self):
        return {"key": b"\0"}


class TellsItsUptime(Sound):
    uptime = count()

    async def open(self):
        return Identity({"uptime": str(next(self.uptime))})


class ClosesWhatNeverOpened(Sound):
    async def open(self):
        await asyncio.sleep(0.05)
        self.handle = []
        return Identity()

    async def close(self):
        self.handle.clear()


class AcceptsAnybody(Sound):
    async def verify(self, request):
        return Decision(True)


class IgnoresTheClaim(Sound):
    async def verify(self, request):
        return Decision(await self.presenter.touches.get() in self.presenter.flash.values())


class ReturnsABool(Sound):
    async def verify(self, request):
        return (await super().verify(request)).accepted


class RejectsSilence(Sound):
    async def verify(self, request):
        try:
            return await super().verify(request)
        except asyncio.CancelledError:
            return Decision(False)


class KeepsOldTouches(Sound):
    async def arm(self, request):
        pass


class WillNotGiveWay(Sound):
    async def verify(self, request):
        try:
            return await super().verify(request)
        except asyncio.CancelledError:
            return await super().verify(request)


class StoresUnannounced(Sound):
    async def enrol(self, request):
        self.presenter.flash[request.pseudonym] = await self.presenter.touches.get()
        return Enrolled(request.pseudonym)


class AnnouncesLate(StoresUnannounced):
    async def enrol(self, request):
        enrolled = await super().enrol(request)
        await request.storing(enrolled.reference)
        return enrolled


class WipesOnOpening(Sound):
    async def open(self):
        self.presenter.flash.clear()
        return Identity()


class RemembersInMemory(Sound):
    def __init__(self, options, presenter):
        super().__init__(options, presenter)
        presenter.flash = {}


class RemovesNothing(Sound):
    holds = Enrols.holds

    async def remove(self, reference, template):
        return True


class RemovesEverything(Sound):
    async def remove(self, reference, template):
        self.presenter.flash.clear()
        return True


class TracesTheName(Sound):
    async def arm(self, request):
        self.trace(f"ARM {request.cue.place.subject.upper()}")
        await super().arm(request)


class ReasonsWithTheName(Sound):
    async def verify(self, request):
        if self.presenter.touches.empty():
            return Undecided(f"{request.cue.place.subject} did not come")
        return await super().verify(request)


class FailsWithTheName(Sound):
    async def verify(self, request):
        if self.presenter.touches.empty():
            raise BenchFault(f"{request.cue.place.subject} did not come")
        return await super().verify(request)


class KeepsNoPicture(Sound):
    async def arm(self, request):
        request.keep(Sample(b"<html>", "image/png"))


class Detector(Adapter, DetectsAttacks):
    check, arm = Sound.check, Sound.arm

    async def detect(self, request):
        return Detection(bona_fide=await self.presenter.touches.get() != "print")


class PassesAnything(Detector):
    async def detect(self, request):
        return Detection(bona_fide=True)


class CatchesEverybody(Detector):
    async def detect(self, request):
        return Detection(bona_fide=False)


class DetectsOldTouches(Detector):
    arm = Adapter.arm


class AlsoPassesAnything(Sound, DetectsAttacks):
    detect = PassesAnything.detect


@pytest.mark.parametrize(
    ("adapter", "check", "complaint"),
    [
        (ConnectsAtOnce, "making_it", "socket.connect"),
        (FreezesWiring, "options_freeze", "is WIRING, but frozen"),
        (FreezesBytes, "options_freeze", "not JSON"),
        (TellsItsUptime, "its_identity", "facts changed"),
        (ClosesWhatNeverOpened, "it_closes", "`close` failed"),
        (AcceptsAnybody, "it_accepts", "a stranger was accepted"),
        (IgnoresTheClaim, "it_accepts", "accepted as another"),
        (ReturnsABool, "it_accepts", "not one of its results"),
        (RejectsSilence, "nobody_presenting", "nobody presented"),
        (KeepsOldTouches, "an_earlier", "answered for the next one"),
        (WillNotGiveWay, "it_gives_way", "did not give way"),
        (StoresUnannounced, "storing", "await `request.storing"),
        (AnnouncesLate, "storing", "stored before it was announced"),
        (WipesOnOpening, "references_outlive", "lost by reopening"),
        (RemembersInMemory, "references_outlive", "lost by a restart"),
        (RemovesNothing, "it_removes", "still matches"),
        (RemovesEverything, "it_removes", "lost by removing another"),
        (TracesTheName, "no_crew_id", "ARM CREW"),
        (ReasonsWithTheName, "no_crew_id", "did not come"),
        (FailsWithTheName, "no_crew_id", "did not come"),
        (KeepsNoPicture, "it_accepts", "is no image/png"),
        (PassesAnything, "it_tells", "an attack was taken for bona fide"),
        (CatchesEverybody, "it_tells", "taken for an attack"),
        (DetectsOldTouches, "an_earlier", "answered for the next one"),
        (AlsoPassesAnything, "nobody_presenting", "yet `detect` gave"),
    ],
)
def test_a_mistake_is_named(adapter, check, complaint):
    with pytest.raises(Breach, match=complaint):
        run(check, rig(adapter))


def test_opening_an_absent_device_must_fail():
    with pytest.raises(Breach, match="though the device is absent"):
        run("it_closes", rig(Sound, absent={}))


def test_a_blocked_loop_is_named_with_its_line():
    released = threading.Event()

    class Blocks(Sound):
        async def verify(self, request):
            released.wait()

    with pytest.raises(Breach, match=r"(?s)event loop is blocked.*released\.wait"):
        run("it_accepts", rig(Blocks, stall_s=0.5))
    released.set()
