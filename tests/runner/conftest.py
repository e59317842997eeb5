import os

import pytest

from tests.lab import ROOT
from tests.runner.plugins import Wayward


@pytest.fixture
def wayward(tmp_path, monkeypatch):
    """Installs the adapter as any package would, and gives a maker of [bench] tables."""
    info = tmp_path / "site/wayward-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: wayward\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[biorig.adapters]\n"
        "wayward = tests.runner.plugins:Wayward\n"
        "broken = no_such_module:Adapter\n"
    )
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(info.parent), str(ROOT)]))
    Wayward.calls.clear()

    def bench(options=None, **does):
        timing = {"timeout_s": 0.2, "device_timeout_s": 0.2, "reopen_s": 0.5}
        scripts = {call: script.split() for call, script in does.items()}
        return {"adapter": "wayward", "does": scripts} | timing | (options or {})

    return bench
