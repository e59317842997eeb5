"""A plug-in of each kind, each of whose calls can be told to go wrong."""

import asyncio
import sys
import time
from collections import Counter
from typing import Annotated

from biorig.plugin import (
    WIRING,
    Adapter,
    AdapterOptions,
    Decision,
    Enrolled,
    Enrols,
    Identity,
    Imager,
    Matcher,
    MatcherIdentity,
    OwnerThread,
    Presenter,
    Sample,
    Simulator,
    Template,
    Verifies,
)

WRONG = {}  # by call and its number: a way to go wrong, or a maker of what it returns
CALLS = Counter()


class Panic(BaseException):
    """As a library in Rust raises."""


def act(call, usual=None):
    CALLS[call] += 1
    match way := WRONG.get((call, CALLS[call])):
        case "raise":
            raise KeyError("Zebedee")
        case "exit":
            sys.exit("Zebedee")
        case "panic":
            raise Panic("Zebedee")
        case "stop":
            next(iter(()))
        case "block":
            time.sleep(600)
    return way() if callable(way) else usual


async def do(call, usual=None):
    if WRONG.get((call, CALLS[call] + 1)) == "hang":
        CALLS[call] += 1
        await asyncio.Event().wait()
    return act(call, usual)


class LockOptions(AdapterOptions):
    port: Annotated[str, WIRING]


class Lock(Adapter, Enrols, Verifies):
    schema = LockOptions

    def __init__(self, options, presenter):
        super().__init__(options, presenter)
        act("adapter.init")

    async def open(self):
        return await do("adapter.open", Identity())

    async def close(self):
        await do("adapter.close")

    async def check(self):
        await do("adapter.check")

    async def arm(self, request):
        await do("adapter.arm")

    async def enrol(self, request):
        await request.storing(act("adapter.storing", request.pseudonym))
        return await do("adapter.enrol", Enrolled(request.pseudonym))

    async def verify(self, request):
        self.trace(act("adapter.trace", "> verify"))
        thread = OwnerThread("lock")
        try:
            await thread.call(act, "adapter.thread")
        finally:
            thread.stop()
        await do("adapter.wait")
        await asyncio.sleep(0.001)
        return await do("adapter.verify", Decision(request.cue.species is None))

    async def holds(self, reference, template):
        return await do("adapter.holds", True)

    async def remove(self, reference, template):
        return await do("adapter.remove", True)


class Forgetful(Lock):
    def close(self):
        pass


class Unfinished(Adapter, Enrols, Verifies):
    pass


class Hand(Presenter):
    attended = True

    def __init__(self, options, simulator):
        super().__init__(options, simulator)
        act("presenter.init")

    async def ready(self, cue, progress):
        await do("presenter.ready")

    async def present(self, cue):
        await do("presenter.present")
        await super().present(cue)

    async def lift(self):
        await do("presenter.lift")
        await super().lift()

    def show(self, cue, outcome, reason):
        act("presenter.show")


class Eye(Imager):
    media_type = "image/png"

    async def open(self):
        return await do("imager.open", Identity())

    async def close(self):
        await do("imager.close")

    async def check(self):
        pass

    async def capture(self):
        return await do("imager.capture", Sample(b"a picture", "image/png"))


class Double(Simulator):
    address_option = "port"

    def check_plan(self, ids, species):
        act("simulator.check_plan")

    def start(self, memory):
        act("simulator.start")

    @property
    def address(self):
        return act("simulator.address", "here")

    def present(self, cue):
        act("simulator.present")

    def lift(self):
        act("simulator.lift")

    def play(self, subject):
        act("simulator.play")

    def stop(self):
        act("simulator.stop")


class Scorer(Matcher):
    simulated = True

    def open(self):
        return act("matcher.open", MatcherIdentity({}, 0.5))

    def template(self, sample):
        return act("matcher.template", Template(sample.data))

    def compare(self, probe, references):
        return act("matcher.compare", [float(probe == each) for each in references])
