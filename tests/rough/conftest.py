import pytest

from tests.lab import attack, mated
from tests.rough import plugins

POINTS = """
[biorig.adapters]
lock = tests.rough.plugins:Lock
forgetful = tests.rough.plugins:Forgetful
unfinished = tests.rough.plugins:Unfinished
other = tests.rough.plugins:Hand
[biorig.presenters]
hand = tests.rough.plugins:Hand
[biorig.imagers]
eye = tests.rough.plugins:Eye
[biorig.simulators]
lock = tests.rough.plugins:Double
[biorig.matchers]
scorer = tests.rough.plugins:Scorer
"""
BENCH = {
    "adapter": "lock",
    "simulator": {},
    "presenter": {"kind": "hand"},
    "witness": {"kind": "eye"},
}


@pytest.fixture
def wrong(lab, tmp_path, monkeypatch):
    """Installs the plug-ins, and writes an evaluation that passes unless they are told to fail."""
    info = tmp_path / "site/rough-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: rough\nVersion: 1\n")
    (info / "entry_points.txt").write_text(POINTS)
    monkeypatch.syspath_prepend(info.parent)
    plugins.WRONG.clear()
    plugins.CALLS.clear()

    def write(call, way, number=1, **bench):
        plugins.WRONG[call, number] = way
        timing = {"timeout_s": 0.1, "device_timeout_s": 0.1} if way == "hang" else {}
        return lab.write(mated(), attack(controls=0), bench=BENCH | timing | bench)

    return write
