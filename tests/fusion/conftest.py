import pytest

from tests.fusion.benches import Told


@pytest.fixture(autouse=True)
def told_is_installed(install):
    install("told", adapters={"told": "tests.fusion.benches:Told"})
    Told.held.clear()
    Told.asked.clear()
