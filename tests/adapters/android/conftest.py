import shutil

import pytest

from biorig_simulators.android.simulator import AndroidSimulator


@pytest.fixture(scope="session")
def adb_home(tmp_path_factory):
    """One for all tests, since adb takes a while to make its key."""
    return tmp_path_factory.mktemp("adb-home")


@pytest.fixture
def adb(lacking, adb_home, monkeypatch):
    """The real program, kept from the user's key and PIN."""
    if not shutil.which("adb"):
        lacking("adb")
    monkeypatch.setenv("HOME", str(adb_home))
    monkeypatch.delenv("BIORIG_ANDROID_PIN", raising=False)


@pytest.fixture
def phones(adb, monkeypatch):
    """The simulated phones of a test's runs, in the order of their starts."""
    started, start = [], AndroidSimulator.start

    def note(simulator, memory):
        start(simulator, memory)
        started.append(simulator.phone)

    monkeypatch.setattr(AndroidSimulator, "start", note)
    return started
