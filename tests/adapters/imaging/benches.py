import time

from biorig.plugin import Cue, Place, Presentation, Role


def camera(*, faults=None, simulator=None, **options):
    """A bench on which the crew is in place at once."""
    simulator = {"fta": 0, "fnmr": 0, "fmr": 0, "resolution": [96, 96]} | (simulator or {})
    simulator = {key: value for key, value in simulator.items() if value is not None}
    return {
        "adapter": "camera",
        "settle_s": 0,
        "search_s": 0,
        "matcher": {"kind": "simulated"},
        "simulator": simulator | {"faults": faults or {}},
    } | options


def cue(subject, role=Role.TRIAL, trial=1, attempt=1, species=None):
    place = Place("t", "s", subject, role, trial, attempt)
    return Cue(place, Presentation.MATED, "face", species, "", 1, 1, 0)


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def stored(lab):
    return b"".join(file.read_bytes() for file in lab.store.glob("biorig.db*"))
