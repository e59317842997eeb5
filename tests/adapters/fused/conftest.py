import pytest

from tests.adapters.fused.benches import Told


@pytest.fixture(autouse=True)
def told_is_installed(install):
    install("told", adapters={"told": "tests.adapters.fused.benches:Told"})
    Told.held.clear()
    Told.asked.clear()
