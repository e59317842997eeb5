import pytest

from biorig_simulators.camera import CameraSimulator, CameraSimulatorOptions


@pytest.fixture
def plugins(install):
    """Installs tests/adapters/imaging/plugins.py as any package would."""
    install(
        "imaging",
        adapters={"scanner": "tests.adapters.imaging.plugins:ScannerAdapter"},
        simulators={"scanner": "tests.adapters.imaging.plugins:Glass"},
        matchers={"wayward": "tests.adapters.imaging.plugins:WaywardMatcher"},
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
