"""Benches for the Android tests."""

from contextlib import asynccontextmanager, suppress
from pathlib import Path

from biorig.testing import Rig
from biorig.testing.staged_run import StagedRun

PERFECT = {"fta": 0, "fnmr": 0, "fmr": 0}
QUICK = {"settle_s": 0.01}
APP = {
    "package": "com.example.verify",
    "activity": ".Verify",
    "enrol_activity": ".Enrol",
    "clear_data": True,
}
LOG = {
    "accept": r"^Verify: result=accepted score=(?P<score>\S+)",
    "reject": r"^Verify: result=rejected score=(?P<score>\S+)",
    "attack": "result=spoof",
    "error": "result=error",
    "locked_out": "result=blocked",
    "enrolled": "result=enrolled",
}
SCREEN = {"accept": "^Verified", "reject": "^Not ", "error": "Try again", "enrolled": "Enrolled"}
LIVENESS_LOG = {
    "bona_fide": r"^Verify: result=live score=(?P<score>\S+)",
    "attack": r"^Verify: result=spoof score=(?P<score>\S+)",
    "error": "result=error",
}


def phone(simulator=None, **options):
    return {"adapter": "android", "simulator": PERFECT | (simulator or {})} | QUICK | options


def app(simulator=None, **options):
    patterns = {} if "screen" in options else {"log": LOG}
    return phone(simulator, adapter="android-app", **APP | patterns | options)


def liveness_app(simulator=None, **options):
    keys = {"mode": "detects", "package": APP["package"], "activity": ".Liveness"}
    patterns = {} if "screen" in options else {"log": LIVENESS_LOG}
    return phone(simulator, adapter="android-app", **keys | patterns | options)


def rig(bench, **keys):
    options = {key: value for key, value in bench.items() if key not in ("adapter", "simulator")}
    return Rig(bench["adapter"], options, bench["simulator"], **keys)


@asynccontextmanager
async def sitting_at(bench, enrolled=True):
    """SUBJECT 0 is enrolled. `strike` makes a fault certain from then on."""
    made = rig(bench)
    simulator = made.make_simulator()
    simulator.start(None)
    sitting = StagedRun(made, simulator)

    def strike(*faults):
        certain = simulator.options.faults.model_copy(update=dict.fromkeys(faults, 1))
        simulator.options = simulator.options.model_copy(update={"faults": certain})

    sitting.strike, sitting.phone = strike, simulator.phone
    try:
        if enrolled:
            await sitting.open()
            await sitting.enrol(0)
        yield sitting
    finally:
        await sitting.close()
        simulator.stop()


def processes_with(variable):
    """The command line and environment of each process that has `variable` in the latter."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if variable.encode() in (environment := (folder / "environ").read_bytes()):
                found.append(((folder / "cmdline").read_bytes(), environment))
    return found
