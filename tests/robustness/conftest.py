import pytest

from tests.robustness import plugins
from tests.support.lab import attack, mated

POINTS = {
    "adapters": {
        "lock": "tests.robustness.plugins:Lock",
        "forgetful": "tests.robustness.plugins:Forgetful",
        "unfinished": "tests.robustness.plugins:Unfinished",
        "other": "tests.robustness.plugins:Hand",
    },
    "presenters": {"hand": "tests.robustness.plugins:Hand"},
    "imagers": {"eye": "tests.robustness.plugins:Eye"},
    "simulators": {"lock": "tests.robustness.plugins:Double"},
    "matchers": {"scorer": "tests.robustness.plugins:Scorer"},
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
