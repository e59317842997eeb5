"""Benches and scripts that the tests of USB readers share."""

import json
from contextlib import asynccontextmanager, contextmanager

from biorig.plugin import Cue, Place, Presentation, Role
from biorig.testing import Rig
from biorig.testing.staged_run import StagedRun

PERFECT = {"fta": 0, "fnmr": 0, "fmr": 0}
PEOPLE = {"fnmr": 0.3, "fmr": 0.2, "fta": 0.15}
OPTIONS = {"upek": {"matcher": {"kind": "simulated"}}}
SIMULATOR = {"upek": {"width": 96, "height": 96}}


def bench(kind, simulator=None, faults=None, **options):
    simulator = PERFECT | SIMULATOR.get(kind, {}) | (simulator or {})
    simulator["faults"] = {"delay_s": 0.02} | (faults or {})
    return {"adapter": kind, "simulator": simulator} | OPTIONS.get(kind, {}) | options


def rig(kind, absent=None, **options):
    options = OPTIONS.get(kind, {}) | options
    return Rig(kind, options, bench(kind)["simulator"], absent=absent, settle_s=0.05)


@contextmanager
def serving(kind, memory=None, **options):
    simulator = Rig(kind, simulator=bench(kind, options)["simulator"]).make_simulator()
    simulator.start(memory)
    try:
        yield simulator
    finally:
        simulator.stop()


@asynccontextmanager
async def enrolled(kind, **options):
    """The open adapter, without a runner, and with the first SUBJECT enrolled."""
    with serving(kind) as simulator:
        sitting = StagedRun(rig(kind, **options), simulator)
        await sitting.open()
        try:
            await sitting.enrol(0)
            yield sitting
        finally:
            await sitting.close()


async def armed(sitting):
    request = sitting.request(0, 0)
    await request.lift()
    await sitting.adapter.arm(request)
    return request


def cue(subject):
    place = Place("t", "k", subject, Role.TRIAL, 1, 1)
    return Cue(place, Presentation.MATED, "fingerprint", None, "", 1, 1, 0)


def outcomes(lab, role="trial"):
    return [attempt.outcome for attempt in lab.attempts(role)]


def traces(lab):
    return [line[1] for (body,) in lab.sql("SELECT body FROM traces") for line in json.loads(body)]
