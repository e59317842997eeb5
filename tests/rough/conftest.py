import pytest

from tests.lab import attack, mated
from tests.rough import plugins

POINTS = {
    "adapters": {
        "lock": "tests.rough.plugins:Lock",
        "forgetful": "tests.rough.plugins:Forgetful",
        "unfinished": "tests.rough.plugins:Unfinished",
        "other": "tests.rough.plugins:Hand",
    },
    "presenters": {"hand": "tests.rough.plugins:Hand"},
    "imagers": {"eye": "tests.rough.plugins:Eye"},
    "simulators": {"lock": "tests.rough.plugins:Double"},
    "matchers": {"scorer": "tests.rough.plugins:Scorer"},
}
BENCH = {
    "adapter": "lock",
    "simulator": {},
    "presenter": {"kind": "hand"},
    "witness": {"kind": "eye"},
}


@pytest.fixture
def wrong(lab, install):
    """Installs the plug-ins, and writes an evaluation that passes unless they are told to fail."""
    install("rough", **POINTS)
    plugins.WRONG.clear()
    plugins.CALLS.clear()

    def write(call, way, number=1, **bench):
        plugins.WRONG[call, number] = way
        timing = {"timeout_s": 0.1, "device_timeout_s": 0.1} if way == "hang" else {}
        return lab.write(mated(), attack(controls=0), bench=BENCH | timing | bench)

    return write
