"""Benches and scripts that the tests of USB readers share."""

import json
from contextlib import contextmanager

from harness.ports import Cue, Place, Presentation, Role
from harness.testing import Rig

PERFECT = {"fta": 0, "fnmr": 0, "fmr": 0}
PEOPLE = {"fnmr": 0.3, "fmr": 0.2, "fta": 0.15}
OPTIONS = {"upek": {"matcher": {"kind": "simulated"}}}
SIMULATOR = {"upek": {"width": 96, "height": 96}}


def bench(kind, simulator=None, faults=None, **options):
    simulator = PERFECT | SIMULATOR.get(kind, {}) | (simulator or {})
    simulator["faults"] = {"delay_s": 0.02} | (faults or {})
    return {"adapter": kind, "simulator": simulator} | OPTIONS.get(kind, {}) | options


def rig(kind, **keys):
    return Rig(kind, OPTIONS.get(kind, {}), bench(kind)["simulator"], settle_s=0.05, **keys)


@contextmanager
def serving(kind, memory=None, **options):
    simulator = Rig(kind, simulator=bench(kind, options)["simulator"]).make_simulator()
    simulator.start(memory)
    try:
        yield simulator
    finally:
        simulator.stop()


def cue(subject, role=Role.TRIAL):
    place = Place("t", "k", subject, role, 1, 1)
    return Cue(place, Presentation.MATED, "fingerprint", None, "", 1, 1, 0)


def outcomes(lab, role="trial"):
    return [attempt.outcome for attempt in lab.attempts(role)]


def traces(lab):
    return [line[1] for (body,) in lab.sql("SELECT body FROM traces") for line in json.loads(body)]
