import pytest

from simulators.camera.simulator import CameraSimulator, CameraSimulatorOptions


@pytest.fixture
def plugins(install):
    """Installs tests/imaging/plugins.py as any package would."""
    install(
        "imaging",
        adapters={"scanner": "tests.imaging.plugins:ScannerAdapter"},
        simulators={"scanner": "tests.imaging.plugins:Glass"},
        matchers={"wayward": "tests.imaging.plugins:WaywardMatcher"},
    )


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
