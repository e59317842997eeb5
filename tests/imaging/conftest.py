import os

import pytest

from simulators.camera.simulator import CameraSimulator, CameraSimulatorOptions
from tests.lab import ROOT


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """Installs tests/imaging/plugins.py as any package would."""
    info = tmp_path / "site/imaging-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: imaging\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[biorig.adapters]\nscanner = tests.imaging.plugins:ScannerAdapter\n"
        "[biorig.simulators]\nscanner = tests.imaging.plugins:Glass\n"
        "[biorig.matchers]\nwayward = tests.imaging.plugins:WaywardMatcher\n"
    )
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(info.parent), str(ROOT)]))


@pytest.fixture
def serving():
    """Starts simulated cameras."""
    started = []

    def start(**options):
        camera = CameraSimulator(CameraSimulatorOptions(**{"fta": 0} | options))
        camera.start(None)
        started.append(camera)
        return camera

    yield start
    for camera in started:
        camera.stop()
